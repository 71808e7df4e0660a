"""Names the wild cells of a table, and the new cells that are unlike what training saw."""

from collections.abc import Iterator

import numpy as np

from perceptlab.data.about import Column
from perceptlab.data.fences import fences, is_wild


def named_rows(rows: np.ndarray, own: int) -> str:
    """Rows past the `own` first are those of the test file."""
    names = [
        f"data row {row + 1}" if row < own else f"test row {row - own + 1}" for row in rows[:5]
    ]
    return ", ".join(names) + (f" and {len(rows) - 5:,} more" if len(rows) > 5 else "")


def with_ranges(
    columns: list[Column], x: np.ndarray, trained: np.ndarray, own: int
) -> tuple[list[Column], list[str]]:
    """The columns with the `range` of their tame `trained` cells, and notes on the wild ones."""
    ranged, notes = [column.copy() for column in columns], []
    for at, column in enumerate(ranged):
        if "part" not in column and not _is_gap(column, x[:, at])[trained].any():
            column["complete"] = True
        if "categories" in column or column["kind"] == "boolean":
            continue
        values = x[:, at].copy()
        wild = is_wild(values, fences(values[trained]))
        if len(tame := values[trained & ~wild & ~np.isnan(values)]):
            column["range"] = [float(tame.min()), float(tame.max())]
        if wild.any():
            where = named_rows(np.flatnonzero(wild), own)
            notes.append(f"{column['name']} is wild, far from all its other values, in {where}")
    if notes[12:]:
        notes[12:] = [f"{len(notes) - 12:,} more columns have such cells"]
    return ranged, notes


def _is_gap(column: Column, values: np.ndarray) -> np.ndarray:
    return values == 0 if column["kind"] == "category" else np.isnan(values)


def new_gaps(columns: list[Column], x: np.ndarray) -> Iterator[str]:
    for at, column in enumerate(columns):
        if column.get("complete") and len(gaps := np.flatnonzero(_is_gap(column, x[:, at]))):
            yield (
                f"{column['name']} has no value in {named_rows(gaps, len(x))}, and always had one "
                "in training: do not rely on the prediction there"
            )


def far_outside(columns: list[Column], x: np.ndarray) -> Iterator[str]:
    """Far is farther than the range is wide."""
    for at, column in enumerate(columns):
        low, high = column.get("range", (-np.inf, np.inf))
        if len(far := np.flatnonzero(is_wild(x[:, at], (2 * low - high, 2 * high - low)))):
            yield (
                f"{column['name']} lies far outside what training saw in "
                f"{named_rows(far, len(x))}: do not rely on the prediction there"
            )
