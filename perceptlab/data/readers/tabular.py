"""Makes examples of a table: its inputs, its target, and what its rows will be split by."""

import contextlib
from pathlib import Path

import numpy as np

from perceptlab.data.about import Habits
from perceptlab.data.readers.columns import (
    choose_columns,
    column_names,
    encode_columns,
    is_counter,
    read_unasked,
)
from perceptlab.data.readers.examples import Examples, Reading
from perceptlab.data.readers.grouping import find_group, may_measure
from perceptlab.data.readers.labels import read_target, read_target_like
from perceptlab.data.readers.opening import open_table
from perceptlab.data.readers.options import FileOptions
from perceptlab.data.readers.profiles import find_profile
from perceptlab.data.readers.quantities import Survey
from perceptlab.data.readers.source import Source
from perceptlab.data.readers.table import Table
from perceptlab.data.readers.timing import find_times, with_calendar
from perceptlab.errors import LabError


def read_table(path: Path, options: FileOptions, like: Examples | None) -> Examples:
    """`like` is what the training file gave, if this is a file of test examples."""
    if not options.target:
        raise LabError(f"{path}: say which column to predict, with `target`.")
    if not like:
        with open_table(Source(path, [options.target], options)) as table:
            return table_examples(table, options)
    wanted = [options.target, *column_names(like.about["columns"])]
    unnamed = options.model_copy(update={"sheet": None, "member": None})
    with open_table(Source(path, wanted, unnamed, like.about["habits"])) as table:
        return _test_examples(table, like, options.group is not True)


def table_examples(table: Table, options: FileOptions) -> Examples:
    survey, name = Survey(table), table.spelled(options.target or "")
    target = read_target(survey, name, options)
    readings = {other: read_unasked(survey, other) for other in table.names if other != name}
    found = find_group(readings, target.y, target.labels is None)
    trait = [found] if found and may_measure(readings[found]) else None
    group: str | list[str] | None
    if options.group is True:
        group = trait or found or find_profile(readings, target.y, target.labels is None)
    elif isinstance(options.group, list):
        group = list(map(table.spelled, options.group)) or None
    else:
        group = table.spelled(options.group) if options.group else None
    for named in (*_listed(group), options.time):
        if isinstance(named, str) and table.spelled(named) == name:
            raise LabError(f"{table.path}: {name!r} is the target, so not a `group` or a `time`.")
    columns, x, notes = choose_columns(
        survey, readings, group if isinstance(group, str) else None, options
    )
    if found and not trait and not group:
        notes.append(
            f"WARNING: rows share their {found}, and `group` is off. A model that recognizes one "
            "will score better here than on new ones. Remove `group` to keep them together."
        )
    habits = Habits(names=table.names, target=name, sheet=options.sheet, member=options.member)
    habits["group"] = group
    if target.column:
        habits["target_column"] = target.column
    return Examples(
        x,
        target.labels,
        target.y,
        groups=_groups(table, _listed(group)),
        record={n: r for n, r in readings.items() if n != found and not _names_rows(r)},
        times=find_times(survey, readings, options),
        about={"columns": columns, "habits": habits, "target": name},
        notes=[*table.notes, *notes, *target.notes],
    )


def _test_examples(table: Table, like: Examples, needs_group: bool) -> Examples:
    def again(readings: dict[str, Reading]) -> dict[str, Reading]:
        found = {}
        for name, (column, *_) in readings.items():
            with contextlib.suppress(LabError):  # a column that is no input need not be there
                found[name] = Reading(column, encode_columns(table, [column])[0][:, 0])
        return found

    x, group = (
        encode_columns(table, like.about["columns"])[0],
        _listed(like.about["habits"]["group"]),
    )
    target, record = read_target_like(table, like), again(like.record)
    return Examples(
        x,
        target.labels,
        target.y,
        groups=_groups(table, group) if needs_group or all(map(table.has, group)) else None,
        record=record,
        times={name: with_calendar(reading, record) for name, reading in again(like.times).items()},
        notes=[*(f"{table.path.name}: {note}" for note in table.notes), *target.notes],
    )


def _names_rows(reading: Reading) -> bool:
    counts = reading.column["kind"] == "number" and is_counter(reading.values)
    return counts or reading.useless == "identifier"


def _listed(group: str | list[str] | None) -> list[str]:
    return [group] if isinstance(group, str) else group or []


def _groups(table: Table, names: list[str]) -> np.ndarray | None:
    """Each row's cells in these columns, as one text. It is empty if they all are."""
    cells = [np.array([*words.keys, ""], object)[words.codes] for words in map(table.words, names)]
    if len(cells) < 2:
        return cells[0] if cells else None
    return np.array(["\n".join(row).rstrip("\n") for row in zip(*cells, strict=True)], object)
