"""When two pieces of text mean the same."""

import re
import unicodedata


def tidy(text: str) -> str:
    """Without padding, invisible marks or doubled spaces."""
    visible = re.sub(r"[\x00-\x08\x1a\ufeff\u200b]", "", unicodedata.normalize("NFC", text))
    return " ".join(visible.split())


def name_key(name: str) -> str:
    """For column names: "Body Mass", "body_mass" and " BODY-MASS " are one name."""
    return re.sub(r"(?<=\w)[\s_-]+(?=\w)", " ", tidy(name).casefold())


def value_key(value: str, keep_case: bool = False) -> str:
    """For labels and categories: "Yes " is "yes", and "2.0" is "2"."""
    text = tidy(value) if keep_case else tidy(value).casefold()
    return re.sub(r"^([+-]?\d+)[.,]0{1,2}$", r"\1", text)
