"""Reads a table's target column: numbers, or classes, of which text such as NA may be one."""

from typing import NamedTuple

import numpy as np

from perceptlab.data.about import Column
from perceptlab.data.readers.columns import FALSE, TRUE
from perceptlab.data.readers.examples import Examples
from perceptlab.data.readers.gaps import doubtful_gaps
from perceptlab.data.readers.headers import is_number
from perceptlab.data.readers.options import MAX_CLASSES, FileOptions
from perceptlab.data.readers.quantities import Survey, read_values
from perceptlab.data.readers.spelling import name_key
from perceptlab.data.readers.table import Table, Words
from perceptlab.data.readers.tasks import is_quantity, task_note
from perceptlab.errors import LabError

TOO_MANY_TO_DROP = 0.1  # as a share of the rows


class Target(NamedTuple):
    labels: list[str] | None  # this and `y` are as in Examples
    y: np.ndarray
    notes: list[str]
    column: Column | None = None  # how its numbers are written


def read_target(survey: Survey, name: str, options: FileOptions) -> Target:
    table, in_numbers = survey.table, survey.likeliest(name) == "number"
    insist = options.task == "regression"
    wanted = insist or (not options.task and in_numbers and _is_quantity(table, name, options))
    if wanted and (found := survey.describe(name, "number", insist)):
        return Target(None, found[1], [task_note(numeric=True)], found[0])
    words, notes = table.words(name), [task_note(numeric=False, could_be_either=in_numbers)]
    if kept := _classes_among_gaps(table, name, words, options):
        words = table.words(name, kept)
        notes.append(f"{kept[0]!r} is a class; if it means no value, add it to `missing`")
    return _classes(table, words, notes)


def read_target_like(table: Table, training: Examples) -> Target:
    if training.labels is None:
        return Target(None, read_values(table, training.about["habits"]["target_column"]), [])
    return _classes(table, table.words(training.about["target"], training.labels), [])


def _is_quantity(table: Table, name: str, options: FileOptions) -> bool:
    declared = {name_key(key): kind for key, kind in options.types.items()}.get(name_key(name))
    if declared not in (None, "number"):
        return False
    query = f"SELECT approx_count_distinct({table.column(name)}) FROM cells"
    if table.db.execute(query).fetchone()[0] > 10 * MAX_CLASSES:  # spares spelling them all
        return True
    words = table.words(name)
    return is_quantity(words.keys, np.bincount(words.codes[words.codes >= 0]), bool(declared))


def _classes(table: Table, words: Words, notes: list[str]) -> Target:
    if words.gaps:
        counted = ", ".join(f"{text!r} in {count:,} rows" for text, count in words.gaps.items())
        notes.append(f"{table.path.name}: taken for no label, not for a class: {counted}")
    if words.merged:
        notes.append("labels that differ only in letter case are one class (see `keep_case`)")
    return Target(words.spellings, words.codes, notes)


def _classes_among_gaps(table: Table, target: str, words: Words, options: FileOptions) -> list[str]:
    if all(is_number(key) or key.casefold() in TRUE | FALSE for key in words.keys):
        return []
    declared = name_key(target) in map(name_key, options.types)
    kept = []
    for text, count, has_kin in doubtful_gaps(words, options):
        if declared or has_kin:
            kept.append(text)
        elif count > max(2, TOO_MANY_TO_DROP * table.rows):
            raise LabError(
                f"{table.path}, column {target!r}: {count:,} rows have the label {text!r}. If it "
                f"is a class, make the column a category (--type {target} category). If it means "
                f"no value, add it to `missing` (--missing {text})."
            )
    return kept
