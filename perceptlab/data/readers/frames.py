"""Opens a table that is in memory: a pandas or Polars frame, or an array of any kind of cell.

Each cell is written as a file would have it, whatever the others hold, and is then read as a
file's cell is. Columns come through NumPy, so neither library is imported, nor pyarrow.
"""

import datetime
import numbers
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from perceptlab.data.readers.headers import is_number
from perceptlab.data.readers.opening import database
from perceptlab.data.readers.source import TYPED, Loaded, Source, store
from perceptlab.data.readers.spelling import name_key
from perceptlab.data.readers.table import Table
from perceptlab.errors import LabError

IN_MEMORY = Path("X")  # what messages call such a table


@dataclass(frozen=True)
class Frame:
    columns: list[Any]  # each a series or an array
    names: list[str] | None  # None if the columns have only positions

    @property
    def is_matrix(self) -> bool:
        """Whether it is numbers with no names, as in an NPZ file."""
        return not self.names and all(np.asarray(c).dtype.kind in "biuf" for c in self.columns)

    def named(self, names: Sequence[str]) -> Frame:
        """With these names, in order, unless it has its own."""
        if self.names is None and len(names) != len(self.columns):
            raise LabError(
                f"{IN_MEMORY} has {len(self.columns)} columns with no names, and the model was "
                f"trained on {len(names)}. Give the same columns in the same order, or name them."
            )
        return replace(self, names=self.names or list(names))

    def coded(self) -> list[str]:
        """The categorical columns that would be taken for numbers, such as postcodes."""
        return [
            name
            for name, column in zip(self.names or (), self.columns, strict=False)
            if str(column.dtype).lower().startswith(("categor", "enum"))
            and any(is_number(str(cell)) for cell in set(column.to_list()) if not is_gap(cell))
        ]


def is_frame(table: object) -> bool:
    return hasattr(table, "get_columns") or (hasattr(table, "iloc") and hasattr(table, "columns"))


def as_frame(table: Any) -> Frame:
    if not is_frame(table):
        cells = table if isinstance(table, np.ndarray) else np.array(table, object)
        if cells.ndim != 2:
            raise LabError(f"{IN_MEMORY} must be a frame, or an array of [rows, columns].")
        return Frame(list(np.asarray(cells).T), None)
    columns = [c for _, c in table.items()] if hasattr(table, "iloc") else table.get_columns()
    named = any(isinstance(name, str) for name in table.columns)
    return Frame(columns, list(map(str, table.columns)) if named else None)


def is_gap(cell: Any) -> bool:
    """None, NaN, NaT, or the NA of pandas."""
    if cell is None or type(cell).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(cell, numbers.Number | np.generic) and bool(cell != cell)


@contextmanager
def open_frame(frame: Frame, source: Source) -> Iterator[Table]:
    """A column that is not `source.wanted` may hold anything."""
    names, wanted = frame.names or [], set(map(name_key, source.wanted))
    rows = len(frame.columns[0]) if names else 0
    if not rows:
        raise LabError(f"{source.path} is empty. It needs at least one row and one column.")
    source.require_size(rows, len(names))
    given, cells = {}, []
    for at, (name, column) in enumerate(zip(names, frame.columns, strict=True)):
        given[f"c{at}"], text = _column(column, name if name_key(name) in wanted else None)
        cells.append(f"coalesce({text.format(f'c{at}::VARCHAR')}, '') AS c{at}")  # no row is blank
    with database() as (db, _):
        db.register("given", given)
        store(db.sql(f"SELECT {', '.join(cells)} FROM given"), source)
        yield Table(db, source, Loaded(names))


def _column(column: Any, name: str | None) -> tuple[np.ndarray, str]:
    """An array that DuckDB can take, and SQL that makes cells of its text."""
    if getattr(column.dtype, "tz", None) or getattr(column.dtype, "time_zone", None):
        return np.array(column, "M8[us]"), "{} || '+00:00'"
    values = np.asarray(column)
    if values.dtype.kind == "M":
        return values.astype("M8[us]"), "regexp_replace({}, ' 00:00:00$', '')"
    if values.dtype.kind == "m":
        values = values / np.timedelta64(1, "h")
    if values.dtype in (np.float32, np.float64) or values.dtype.kind in "iu":
        return np.ascontiguousarray(values), f"'{TYPED}' || {{}}"
    return np.array([c if type(c) is str else _text(c, name) for c in values], object), "{}"


def _text(cell: Any, name: str | None) -> str:
    if is_gap(cell):
        return ""
    if isinstance(cell, datetime.timedelta | np.timedelta64):
        cell = np.timedelta64(cell) / np.timedelta64(1, "h")
    if isinstance(cell, bool | np.bool_ | datetime.date | datetime.time | np.datetime64):
        return str(cell).removesuffix(" 00:00:00")
    if isinstance(cell, numbers.Number):
        return f"{TYPED}{cell!s}"
    if name and isinstance(cell, list | tuple | set | dict | np.ndarray):
        raise TypeError(
            f"{IN_MEMORY}, column {name!r}: a cell of this argument must be a string, a number or "
            f"a date, not a {type(cell).__name__}. Unpack the column, or list it under `ignore`."
        )
    return cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
