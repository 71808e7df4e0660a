"""Loads one sheet of a workbook."""

import datetime
from collections.abc import Iterator
from pathlib import Path

import duckdb

from perceptlab.data.readers.delimited import load_lines
from perceptlab.data.readers.headers import TOP_ROWS, best_fit, find_header
from perceptlab.data.readers.source import TYPED, Loaded, Source
from perceptlab.errors import LabError, suggest

Rows = list[list[str]]


def load_workbook(db: duckdb.DuckDBPyConnection, source: Source, body: Path) -> Loaded:
    name, rows = _best_sheet(source)
    header = find_header(rows[:TOP_ROWS], source)
    lines = (",".join(map(_quoted, row)) + "\n" for row in rows[header.above :])
    load_lines(db, source, body, lines, len(header.names), header.above, ",")
    return Loaded(header.names, ",", [f"read the sheet {name!r}", *header.notes])


def _best_sheet(source: Source) -> tuple[str, Rows]:
    """The first sheet that has the wanted columns, or else the one that comes nearest."""
    best: tuple[tuple[int, bool], str, Rows] = (-1, False), "", []
    for name, hidden, rows in _sheets(source):
        if hidden and best[0] >= (1, True):
            break
        found = best_fit(rows, source).found
        if source.options.header is False:
            found = len(source.wanted) if rows and len(rows[0]) > 1 else 0
        best = max(best, ((found, len(rows) > 1), name, rows), key=lambda sheet: sheet[0])
        if best[0] == (len(source.wanted), True):
            break
    return best[1:]


def _sheets(source: Source) -> Iterator[tuple[str, bool, Rows]]:
    """The one that is named; or training's, then the visible ones, then the hidden."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    named, remembered = source.options.sheet, source.habits.get("sheet")
    try:
        book = CalamineWorkbook.from_path(source.path)
        if named not in (None, *book.sheet_names):
            hint = suggest(named, book.sheet_names)
            raise LabError(f"{source.path} has no sheet {named!r}. {hint}")
        hidden = {
            sheet.name: sheet.visible != SheetVisibleEnum.Visible
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet
        }
        ranked = sorted(hidden, key=lambda name: (name != remembered, hidden[name]))
        for name in [named] if named else ranked:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
            yield name, hidden.get(name, False), rows
    except CalamineError as error:
        raise ValueError(error) from None


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16:
        cell = int(cell)
    if type(cell) in (int, float):
        return f"{TYPED}{cell}"
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if cell.strip() else ""
