"""Loads text in which a mark, or white space, separates the cells.

The separator is the one that sets the wanted names apart. Where no row has them, it is the one
that gives rows of one width.
"""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import duckdb

from perceptlab.data.readers.headers import TOP_ROWS, best_fit, find_header, is_number, usual_width
from perceptlab.data.readers.quoting import refuse_swallowed_rows
from perceptlab.data.readers.source import Loaded, Source, store
from perceptlab.data.readers.unpacking import open_text
from perceptlab.errors import LabError

MARKS = "\t;|,"  # the earlier is less likely to be part of a value
ALIGNED = " "  # stands for any run of spaces and tabs
LONGEST_CELL = 1 << 27


class Parsed(NamedTuple):
    """The top of a file, as one separator divides it."""

    separator: str
    rows: list[list[str]]
    lines: list[int]  # how many lines stand above each row, and then the number of all


def load_text(db: duckdb.DuckDBPyConnection, source: Source, body: Path) -> Loaded:
    with open_text(source) as (file, notes):
        top = list(itertools.islice(file, TOP_ROWS))
        separator, rows, lines = _best_parse(top, source)
        header = find_header(rows, source)
        names, above = header.names, lines[header.above]
        if separator in ("\t", ALIGNED) and _has_row_names(rows[header.above :], len(names)):
            names = ["", *names]
        rest: Iterable[str] = itertools.chain(top[above:], file)
        if separator == ALIGNED:
            rest, separator = map(_with_tabs, rest), "\t"
        load_lines(db, source, body, rest, len(names), above, separator)
    refuse_swallowed_rows(body, source.path, separator, len(names))
    return Loaded(names, separator, [*notes, *header.notes])


def _best_parse(top: list[str], source: Source) -> Parsed:
    # Under the wrong separator, a whole line is one cell.
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    parses = [_parse(top, separator) for separator in (*MARKS, ALIGNED)]
    marked = any(_regularity(parsed)[0] for parsed in parses if parsed.separator in "\t;|")
    if marked and not any("  " in line.strip() for line in top):
        parses.pop()  # single spaces are then part of the values
    likeliest = max(parses, key=_regularity)
    if source.options.header is False:
        return likeliest
    # Any title has spaces between its words, so they separate only where the rows bear it out.
    fits = [
        (best_fit(parsed.rows, source), parsed)
        for parsed in parses
        if parsed.separator != ALIGNED or parsed is likeliest
    ]
    fit, named = max(
        fits, key=lambda pair: (pair[0], pair[1].separator != ALIGNED, pair[1] is likeliest)
    )
    if fit.found and not fit.several:  # a lone name heads one column, whatever its cells hold
        return next(parsed for its_fit, parsed in fits if its_fit == fit)
    return named if fit.found else likeliest


def _parse(top: list[str], separator: str) -> Parsed:
    aligned = separator == ALIGNED
    reader = csv.reader(
        map(_with_tabs, top) if aligned else top,
        delimiter="\t" if aligned else separator,
        skipinitialspace=True,
    )
    numbered = [(row, reader.line_num) for row in reader]
    return Parsed(separator, [row for row, _ in numbered], [0, *(line for _, line in numbered)])


def _regularity(parsed: Parsed) -> tuple[bool, float]:
    """Whether the rows have one width, and then the share of their cells that are numbers."""
    width, rows = usual_width(parsed.rows), [row for row in parsed.rows if any(row)]
    even = [row for row in rows if len(row) == width]
    if width < 2 or len(even) < 0.5 * len(rows):
        return False, 0
    cells = [cell for row in even[-20:] for cell in row[:100] if cell.strip()]
    numbers = sum(map(is_number, cells)) / max(1, len(cells))
    return True, -1 if parsed.separator == ALIGNED and numbers <= 0.5 else numbers


def _with_tabs(line: str) -> str:
    return "\t".join(re.findall(r'(?:"[^"]*")+|\S+', line) if '"' in line else line.split()) + "\n"


def _has_row_names(rows: list[list[str]], width: int) -> bool:
    """R's write.table starts each row with a name, and gives that column no place in the header."""
    rows = [row for row in rows if row]
    longer = all(len(row) == width + 1 for row in rows) and any(row[-1] for row in rows)
    return longer and len({row[0] for row in rows}) == len(rows) > 1


def load_lines(
    db: duckdb.DuckDBPyConnection,
    source: Source,
    body: Path,
    lines: Iterable[str],
    width: int,
    above: int,
    separator: str,
) -> None:
    """Hand DuckDB plain UTF-8 with the `above` first lines emptied, so that line numbers hold."""
    with body.open("w", encoding="utf-8", newline="") as file:
        # Only in a table of one column does DuckDB take an empty line for a row.
        file.write("\n" * above if width > 1 else "")
        for some in _evened(iter(lines), source, width, separator):
            file.writelines(some)
    try:
        cells = db.read_csv(
            str(body),
            auto_detect=False,
            header=False,
            sep=separator,
            quotechar='"',
            escapechar='"',
            columns={f"c{at}": "VARCHAR" for at in range(width)},
        )
        store(cells, source)
    except duckdb.InvalidInputException as error:
        if not (line := re.search(r"Line: (\d+)", str(error))):
            raise
        counts = re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", str(error))
        cause = "a quote is not closed, or the line is too long"
        if counts:
            cause = (
                f"{'fewer' if int(counts[2]) < width else 'more'} cells than the table's {width}"
            )
        raise LabError(
            f"{source.path}, line {int(line[1]) + (0 if width > 1 else above)}: {cause}. Fix or "
            f"delete that line, and put quotes around any value with {separator!r} in it."
        ) from None


def _evened(
    lines: Iterator[str], source: Source, width: int, separator: str
) -> Iterator[list[str]]:
    """Many lines at a time. One that holds only separators becomes a row of empty cells."""
    blank, empty_row, count = f"{separator} \t\n\xa0\x1a", separator * (width - 1) + "\n", 0
    while some := list(itertools.islice(lines, 10_000)):
        count += len(some)
        source.require_size(count, width)
        yield [
            line if line.strip(blank) else empty_row if separator in line else "\n" for line in some
        ]
