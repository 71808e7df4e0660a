"""Matches text in ONNX as `spelling.value_key` does.

ONNX can lower the case of text only with a locale, which many machines lack. Its regular
expressions need none.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, reduce

from perceptlab.exporting.nodes import Value

SPACE = r"[\s\pZ\x{feff}\x{200b}]"
PATTERNS_AT_ONCE = 100  # so that one expression stays within a runtime's limit on its size


@cache
def _long_folds() -> dict[str, str]:
    """Letters that fold to several, as ß does to ss. Regular expressions fold only one to one."""
    letters = (chr(code) for code in reversed(range(0x10000)))
    return {letter.casefold(): letter for letter in letters if len(letter.casefold()) > 1}


def spellings(key: str, keep_case: bool = False) -> str:
    """A pattern for the ways to write one value."""
    if re.fullmatch(r"[+-]?\d+", key):
        return rf"{re.escape(key)}(?:[.,]0{{1,2}})?"
    folds = {} if keep_case else _long_folds()
    pattern = ""
    for piece in re.findall("|".join([*sorted(folds, key=len, reverse=True), "."]), key):
        forms = {piece, folds.get(piece, piece), unicodedata.normalize("NFD", piece)}
        either = "|".join(sorted(map(re.escape, forms)))
        pattern += f"{SPACE}+" if piece == " " else f"(?:{either})" if len(forms) > 1 else either
    return pattern if keep_case else f"(?i:{pattern})"


def is_any(text: Value, patterns: Sequence[str]) -> Value:
    """Whether each cell is one of these, whatever its padding."""
    step = PATTERNS_AT_ONCE
    groups = ("|".join(patterns[at : at + step]) for at in range(0, len(patterns), step))
    found = (text.matches(f"{SPACE}*(?:{group}){SPACE}*") for group in groups)
    return reduce(lambda a, b: a.op("Or", b), found)


def position(text: Value, patterns: Sequence[str]) -> Value:
    """Of the pattern that each cell matches, or -1. It is found a binary digit at a time."""
    digits = [1 << at for at in range(len(patterns).bit_length())]
    terms = (
        is_any(text, [p for count, p in enumerate(patterns, 1) if count & digit]).double() * digit
        for digit in digits
    )
    return reduce(Value.__add__, terms) - 1
