"""Reads a table's target column, where text such as NA may be a class and not a gap."""

import re
from collections import Counter

from perceptlab.data.readers.columns import FALSE, TRUE
from perceptlab.data.readers.headers import is_number
from perceptlab.data.readers.options import FileOptions, ReadOptions
from perceptlab.data.readers.spelling import name_key, value_key
from perceptlab.data.readers.table import Table, Words
from perceptlab.errors import LabError

# Text under `missing` that also names classes, and the other labels that show it to be one.
KIN = {"na": re.compile("[A-Z]{2}"), "-": re.compile(r"\+"), "null": re.compile(r"(?i)alt\w*")}
TOO_MANY_TO_DROP = 0.1  # as a share of the rows


def read_labels(
    table: Table, target: str, options: FileOptions, classes: list[str] | None
) -> tuple[Words, list[str]]:
    """The labels, and notes. `classes` are those of the training file, if this is another."""
    words = table.words(target, classes or ())
    notes = []
    if classes is None and (kept := _classes_among_gaps(table, target, words, options)):
        words = table.words(target, kept)
        notes.append(f"{kept[0]!r} is a class; if it means no value, add it to `missing`")
    if words.gaps:
        counted = ", ".join(f"{text!r} in {count:,} rows" for text, count in words.gaps.items())
        notes.append(f"{table.path.name}: taken for no label, not for a class: {counted}")
    if words.merged:
        notes.append("labels that differ only in letter case are one class (see `keep_case`)")
    return words, notes


def _classes_among_gaps(table: Table, target: str, words: Words, options: FileOptions) -> list[str]:
    if all(is_number(key) or key.casefold() in TRUE | FALSE for key in words.keys):
        return []
    usual = ReadOptions().missing
    stated = options.missing
    if set(usual) <= set(stated):
        stated = list(Counter(stated) - Counter(usual))
    declared = name_key(target) in map(name_key, options.types)
    kept = []
    for text, count in words.gaps.items():
        key = value_key(text)
        if key not in KIN or key in map(value_key, stated):
            continue
        if declared or (count > 2 and any(map(KIN[key].fullmatch, words.spellings))):
            kept.append(text)
        elif count > max(2, TOO_MANY_TO_DROP * table.rows):
            raise LabError(
                f"{table.path}, column {target!r}: {count:,} rows have the label {text!r}. If it "
                f"is a class, make the column a category (--type {target} category). If it means "
                f"no value, add it to `missing` (--missing {text})."
            )
    return kept
