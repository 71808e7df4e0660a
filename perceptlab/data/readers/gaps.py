"""Text under `missing` that may be a value after all, as NA is beside EU."""

import re
from collections import Counter
from collections.abc import Iterator

from perceptlab.data.readers.options import ReadOptions
from perceptlab.data.readers.spelling import value_key
from perceptlab.data.readers.table import Words

# Each such text, and the other values that show it to be one.
KIN = {"na": re.compile("[A-Z]{2}"), "-": re.compile(r"\+"), "null": re.compile(r"(?i)alt\w*")}


def doubtful_gaps(words: Words, options: ReadOptions) -> Iterator[tuple[str, int, bool]]:
    """Each text, its rows, and whether it has kin. What the user listed is not in doubt."""
    usual, stated = ReadOptions().missing, options.missing
    if set(usual) <= set(stated):
        stated = list(Counter(stated) - Counter(usual))
    for text, count in words.gaps.items():
        if (key := value_key(text)) in KIN and key not in map(value_key, stated):
            yield text, count, count > 2 and any(map(KIN[key].fullmatch, words.spellings))
