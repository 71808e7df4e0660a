"""Makes examples of a table: its inputs, its target, and what its rows will be split by."""

import contextlib
import re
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
from perceptlab.data.readers.grouping import find_group
from perceptlab.data.readers.labels import read_target, read_target_like
from perceptlab.data.readers.opening import open_table
from perceptlab.data.readers.options import FileOptions
from perceptlab.data.readers.quantities import Survey
from perceptlab.data.readers.source import Source
from perceptlab.data.readers.table import Table
from perceptlab.errors import LabError

TIME_NAME = re.compile(r"(?i)(^|[\W_])(date|time|ts$|dt$|day$|month$|period$)|date$|timestamp|_at$")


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
        return _test_examples(table, like, isinstance(options.group, str))


def table_examples(table: Table, options: FileOptions) -> Examples:
    survey, name = Survey(table), table.spelled(options.target or "")
    target = read_target(survey, name, options)
    readings = {other: read_unasked(survey, other) for other in table.names if other != name}
    found = find_group(readings, target.y, target.labels is None)
    group = found if options.group is True else options.group and table.spelled(options.group)
    for named in (group, options.time):
        if isinstance(named, str) and table.spelled(named) == name:
            raise LabError(f"{table.path}: {name!r} is the target, so not a `group` or a `time`.")
    columns, x, notes = choose_columns(survey, readings, group or None, options)
    if found and not group:
        notes.append(
            f"WARNING: rows share their {found}, and `group` is off. A model that recognizes one "
            "will score better here than on new ones. Remove `group` to keep them together."
        )
    habits = Habits(names=table.names, target=name, sheet=options.sheet, member=options.member)
    habits["group"] = group or None
    if target.column:
        habits["target_column"] = target.column
    return Examples(
        x,
        target.labels,
        target.y,
        groups=_groups(table, group) if group else None,
        record={n: r for n, r in readings.items() if n != found and not _names_rows(r)},
        times=_times(survey, readings, options),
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

    x, group = encode_columns(table, like.about["columns"])[0], like.about["habits"]["group"]
    target = read_target_like(table, like)
    return Examples(
        x,
        target.labels,
        target.y,
        groups=_groups(table, group) if group and (needs_group or table.has(group)) else None,
        record=again(like.record),
        times=again(like.times),
        notes=[*(f"{table.path.name}: {note}" for note in table.notes), *target.notes],
    )


def _names_rows(reading: Reading) -> bool:
    counts = reading.column["kind"] == "number" and is_counter(reading.values)
    return counts or reading.useless == "identifier"


def _groups(table: Table, name: str) -> np.ndarray:
    words = table.words(name)
    return np.array([*words.keys, ""], object)[words.codes]


def _tells_time(reading: Reading) -> bool:
    """A date; or, by its name, one written as a number: 20240131, Unix time or Excel's serial."""
    column = reading.column
    if column["kind"] == "number" and TIME_NAME.search(column["name"]):
        known = reading.values[~np.isnan(reading.values)]
        return bool(len(known) and known.min() > max(1e4, known.max() / 3))
    return column["kind"] == "date"


def _times(
    survey: Survey, readings: dict[str, Reading], options: FileOptions
) -> dict[str, Reading]:
    if not isinstance(options.time, str):
        return {n: r for n, r in readings.items() if _tells_time(r)}
    name = survey.table.spelled(options.time)
    found = survey.describe(name, survey.likeliest(name) or "date", insist=True)
    if not found or np.isnan(found[1]).all():
        raise LabError(f"{survey.table.path}: the `time` column {name!r} needs dates or numbers.")
    return {name: Reading(*found)}
