"""Opens CSV, workbooks and Parquet as one kind of thing: a DuckDB table of text cells.

Nothing is guessed about the layout. The header is the row that names the columns we came for,
whatever stands above it, and the separator is the one that sets those names apart.
"""

import csv
import datetime
import itertools
import lzma
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import zstandard

from perceptlab.errors import LabError, suggest
from perceptlab.own.options import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, ReadOptions
from perceptlab.own.spelling import name_key, tidy
from perceptlab.own.table import Table

SEPARATORS = ",;\t|"
HEADER_WITHIN = 100  # rows
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
DAMAGE = (
    *(OSError, EOFError, ValueError, csv.Error, duckdb.Error),
    *(zlib.error, lzma.LZMAError, zipfile.BadZipFile, zstandard.ZstdError),
)


@contextmanager
def open_table(path: Path, wanted: Sequence[str], options: ReadOptions) -> Iterator[Table]:
    """`wanted` are names of columns that the file should have."""
    with tempfile.TemporaryDirectory(prefix="perceptlab-") as scratch:
        limits: Any = {"memory_limit": "1500MB", "temp_directory": scratch}
        with duckdb.connect(config={**limits, "autoinstall_known_extensions": False}) as db:
            db.execute("SET enable_progress_bar = false")
            loader, suffix = (
                Loader(db, path, Path(scratch, "body"), wanted, options),
                path.suffix.lower(),
            )
            try:
                if suffix in (".parquet", ".pq"):
                    names = loader.parquet()
                else:
                    names = loader.workbook() if suffix in WORKBOOKS else loader.text()
            except UnicodeError:
                raise LabError(
                    f"{path} is not {options.encoding} text. Save it as UTF-8 CSV, or set "
                    "`encoding`, such as cp1252 or utf-16."
                ) from None
            except DAMAGE as error:
                raise LabError(
                    f"{path} cannot be read: {_first_line(error)}. Save it again."
                ) from None
            yield Table(db, path, names, loader.separator, options)


def _first_line(error: Exception) -> str:
    return str(error).split("\n")[0].rstrip(".")


class Loader:
    """Each method fills the table `cells` (columns c0, c1, ...) and returns the column names."""

    def __init__(
        self, db: Any, path: Path, body: Path, wanted: Sequence[str], options: ReadOptions
    ) -> None:
        self.db, self.path, self.body, self.options = db, path, body, options
        self.wanted, self.keys, self.separator = wanted, set(map(name_key, wanted)), ","

    def text(self) -> list[str]:
        import fsspec

        encoding = "utf-8-sig" if self.options.encoding == "utf-8" else self.options.encoding
        packing = fsspec.utils.infer_compression(self.path.name.lower())
        opened = fsspec.core.OpenFile(
            fsspec.filesystem("file"), str(self.path.resolve()), "rt", packing, encoding
        )
        with opened as file:
            top = list(itertools.islice(file, HEADER_WITHIN))
            readings = (
                (self._fit(row), -reader.line_num, len(row), separator, row)
                for separator in SEPARATORS
                for reader in [csv.reader(top, delimiter=separator, skipinitialspace=True)]
                for row in reader
            )
            _, minus_line, _, self.separator, names = max(readings, default=((), 0, 0, ",", []))
            self._require_header(names)
            lines = itertools.chain(top[-minus_line:], file)
            return self._load(names, lines, -minus_line)

    def workbook(self) -> list[str]:
        from python_calamine import CalamineError, CalamineWorkbook

        try:
            book = CalamineWorkbook.from_path(self.path)
            if self.options.sheet not in (None, *book.sheet_names):
                hint = suggest(self.options.sheet, book.sheet_names)
                raise LabError(f"{self.path} has no sheet {self.options.sheet!r}. {hint}")
            best: Any = (), 0, [[]]
            for name in [self.options.sheet] if self.options.sheet else book.sheet_names:
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                rows = [list(map(_cell_text, r)) for r in sheet.to_python(skip_empty_area=False)]
                for at, row in enumerate(rows[:HEADER_WITHIN]):
                    best = max(best, (self._fit(row), at, rows), key=lambda found: found[0])
                if best[0] and best[0][0] == len(self.keys):
                    break
        except CalamineError as error:
            raise ValueError(error) from None
        _, at, rows = best
        self._require_header(rows[at])
        quoted = (
            ('"' + c.replace('"', '""') + '"' if c else "" for c in row) for row in rows[at + 1 :]
        )
        return self._load(rows[at], (",".join(row) + "\n" for row in quoted), at + 1)

    def parquet(self) -> list[str]:
        self.body.symlink_to(
            self.path.resolve()
        )  # DuckDB would read * and [ in a name as a pattern
        source = self.db.read_parquet(str(self.body))
        self._require_header(source.columns)
        self._require_size(source.count("*").fetchall()[0][0], len(source.columns))
        cells = ", ".join(f"#{at + 1}::VARCHAR AS c{at}" for at in range(len(source.columns)))
        source.query("source", f"SELECT {cells} FROM source").create("cells")
        return list(source.columns)

    def _fit(self, row: Sequence[str]) -> tuple[int, int]:
        """How much a row looks like the header. With no wanted name, the widest is shown."""
        found, filled = len(self.keys & set(map(name_key, row))), sum(map(bool, map(tidy, row)))
        return found, min(filled, 2) if found else filled

    def _require_header(self, names: Sequence[str]) -> None:
        self._require_size(0, len(names))
        if not any(names):
            raise LabError(f"{self.path} is empty.")
        if not self._fit(names)[0]:
            hint = suggest(self.wanted[0], (tidy(name)[:40] for name in names))
            raise LabError(f"{self.path} has no column {self.wanted[0]!r} in a header row. {hint}")

    def _require_size(self, rows: int, columns: int) -> None:
        if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
            raise LabError(
                f"{self.path} is past the limit of {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and "
                f"{MAX_CELLS:,} cells. Use a sample of it."
            )

    def _load(self, names: list[str], lines: Iterable[str], above: int) -> list[str]:
        """Hand DuckDB plain UTF-8 with the header and blank rows emptied, so line numbers hold."""
        blank, rows = f"{self.separator} \t\n\xa0\x1a", 0
        with self.body.open("w", encoding="utf-8", newline="") as body:
            body.write("\n" * above)
            while some := list(itertools.islice(lines, 10_000)):
                rows += len(some)
                self._require_size(rows, len(names))
                body.writelines(line if line.strip(blank) else "\n" for line in some)
        columns = {f"c{at}": "VARCHAR" for at in range(len(names))}
        try:
            self.db.execute(
                "CREATE TABLE cells AS FROM read_csv(?, auto_detect = false, header = false, "
                "delim = ?, quote = '\"', escape = '\"', columns = ?)",
                [str(self.body), self.separator, columns],
            )
        except duckdb.InvalidInputException as error:
            if not (line := re.search(r"Line: (\d+)", str(error))):
                raise
            counts = re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", str(error))
            cause = "a quote is not closed, or the line is too long"
            if counts:
                side = "fewer" if int(counts[2]) < len(names) else "more"
                cause = f"{side} cells than the header's {len(names)}"
            raise LabError(
                f"{self.path}, line {line[1]}: {cause}. Fix or delete that line, and put quotes "
                f"around any value with {self.separator!r} in it."
            ) from None
        return names


def _cell_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        return str(int(cell))
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)
