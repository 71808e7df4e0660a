"""What a reader of tables is asked for, and what it hands back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import duckdb

from perceptlab.data.about import Habits
from perceptlab.data.readers.options import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, ReadOptions
from perceptlab.errors import LabError

TYPED = "\x01"  # starts a cell that the file stores as a number, so no decimal mark applies to it


@dataclass(frozen=True)
class Source:
    path: Path
    wanted: Sequence[str]  # names of columns that the table should have
    options: ReadOptions
    habits: Habits = field(default_factory=Habits)  # of the training file, if one was read
    keep_blank: bool = False  # whether a row of empty cells counts as a row

    def require_size(self, rows: int, columns: int) -> None:
        if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
            raise LabError(
                f"{self.path} is past the limit of {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and "
                f"{MAX_CELLS:,} cells. Use a sample of it."
            )


@dataclass(frozen=True)
class Loaded:
    """The layout of a table whose cells are in the database."""

    names: list[str]
    separator: str = ","
    notes: Sequence[str] = ()


def store(cells: duckdb.DuckDBPyRelation, source: Source) -> None:
    """Make the table `cells` from text columns called c0, c1 and so on."""
    (cells if source.keep_blank else cells.filter(any_filled(len(cells.columns)))).create("cells")


def any_filled(width: int) -> str:
    """SQL that is true of a row unless it is blank."""
    return f"coalesce({', '.join(f'c{at}' for at in range(width))}) IS NOT NULL"
