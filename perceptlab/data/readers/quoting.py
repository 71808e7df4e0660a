"""Finds stray quotes, which make one cell of all the rows between them."""

import csv
import itertools
from collections.abc import Iterator
from pathlib import Path

from perceptlab.data.readers.headers import is_number
from perceptlab.errors import LabError

SAMPLE = 1000  # rows that show what each column holds


def refuse_swallowed_rows(body: Path, path: Path, separator: str, width: int) -> None:
    """`body` has the lines of the user's file `path`, with the header's emptied."""
    with body.open(encoding="utf-8") as file:
        if width < 2 or not any('"' in line and line.count('"') % 2 for line in file):
            return
    whole = (row for _, lines, row in _records(body, separator) if len(lines) == 1 and row)
    sample = [row for row in itertools.islice(whole, SAMPLE) if len(row) == width]
    usual = [{_sort(row[at]) for row in sample} for at in range(width)]

    def is_row(line: str, quoted: int) -> bool:
        cells = line.split(separator)
        known = [_sort(cell) in usual[at] for at, cell in enumerate(cells[:width]) if at != quoted]
        return len(cells) == width and 2 * sum(known) >= len(known)

    for start, lines, row in _records(body, separator):
        if len(filled := [line for line in lines if line.strip()]) > 1:
            quoted = next(at for at, cell in enumerate(row) if "\n" in cell)
            if 2 * sum(is_row(line, quoted) for line in filled) > len(filled):
                raise LabError(
                    f"{path}, line {start}: a quote there is closed only on line "
                    f"{start + len(lines) - 1}, which makes one cell of the rows between. Delete "
                    'both quotes, or write each as "" within a quoted cell.'
                )


def _sort(cell: str) -> str:
    return "0" if is_number(cell) else cell.strip().strip('"')


def _records(body: Path, separator: str) -> Iterator[tuple[int, list[str], list[str]]]:
    """Each record's first line number, its lines and its cells."""
    with body.open(encoding="utf-8") as file:
        parsed, raw = itertools.tee(file)
        reader, done = csv.reader(parsed, delimiter=separator), 0
        for row in reader:
            yield done + 1, list(itertools.islice(raw, reader.line_num - done)), row
            done = reader.line_num
