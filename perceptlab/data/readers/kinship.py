"""Works out which examples belong together: as copies, in a group, or by their time."""

from dataclasses import replace

import numpy as np

from perceptlab.data.readers.chronology import ALARM, likeness
from perceptlab.data.readers.copies import first_image, first_record
from perceptlab.data.readers.dealing import first_alike
from perceptlab.data.readers.dividing import Rows
from perceptlab.data.readers.examples import Examples
from perceptlab.data.readers.options import FileOptions


def relate(
    parts: list[Examples], x: np.ndarray, y: np.ndarray, options: FileOptions
) -> tuple[Rows, str | None, list[str]]:
    """The rows of all parts, the name of the column that orders them if any does, and notes."""
    main, numeric = parts[0], parts[0].labels is None
    usable = ~np.isnan(y) if numeric else y >= 0
    strata = np.zeros(len(y), np.int64) if numeric else first_alike(y)
    rows = Rows(
        len(main.y), usable, strata, _originals(parts, x, None if numeric else y), _leaders(parts)
    )
    notes = []
    if copies := np.count_nonzero(rows.original != np.arange(len(y))):
        notes.append(f"{copies:,} rows are copies of earlier ones, and never in another split")
    time = _time_column(main, y, rows, options)
    if time and not options.time:
        notes.append(
            f"WARNING: rows close in {time} have alike targets, and `time` is off. The score will "
            "be better here than on later rows. Remove `time` to hold out the latest."
        )
    if not (time and options.time):
        return rows, None, notes
    if options.group is True and isinstance(main.about["habits"]["group"], list):
        rows = replace(rows, leader=None)  # that they recur later on is no leak
    times = [p.times[time].values if time in p.times else np.full(len(p.y), np.nan) for p in parts]
    if undated := np.count_nonzero(np.isnan(times[0])):
        notes.append(f"{undated:,} rows have no {time}: they are trained on, and never scored")
    return replace(rows, times=np.concatenate(times)), time, notes


def _originals(parts: list[Examples], x: np.ndarray, classes: np.ndarray | None) -> np.ndarray:
    if x.ndim > 2:
        return first_image(x)
    record = parts[0].record
    if not (names := sorted(name for name in record if all(name in p.record for p in parts))):
        return first_record(list(x.T), [True] * x.shape[1], classes)
    columns = [record[name].values for name in names]
    if parts[1:]:
        columns = [np.concatenate([part.record[name].values for part in parts]) for name in names]
    numeric = ["categories" not in record[name].column for name in names]
    return first_record(columns, numeric, classes)


def _leaders(parts: list[Examples]) -> np.ndarray | None:
    if parts[0].groups is None:
        return None
    groups = np.concatenate(
        [np.full(len(p.y), "") if p.groups is None else p.groups for p in parts]
    )
    first: dict[object, int] = {}
    return np.array(
        [at if key == "" else first.setdefault(key, at) for at, key in enumerate(groups)]
    )


def _time_column(main: Examples, y: np.ndarray, rows: Rows, options: FileOptions) -> str | None:
    if isinstance(options.time, str):
        return next(iter(main.times))
    known = np.flatnonzero(rows.usable[: rows.own])
    evidence = {
        name: likeness(reading.values[known], y[known], main.labels is None, rows.draws[known])
        for name, reading in main.times.items()
    }
    alarm = ALARM + 0.3 * np.log(len(evidence) or 1)  # each column is another try for chance
    return max((n for n in evidence if evidence[n] > alarm), key=evidence.__getitem__, default=None)
