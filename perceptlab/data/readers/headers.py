"""Finds a table's header among its first rows, and makes sure that it is not a row of data."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from perceptlab.data.readers.source import Source
from perceptlab.data.readers.spelling import name_key, tidy
from perceptlab.errors import LabError, suggest

HEADER_WITHIN = 100  # rows
TOP_ROWS = 2 * HEADER_WITHIN  # so that a header has rows under it to be compared with
NUMBER = re.compile(r"[-+−(]?[$€£¥₹]?[.,]?\d(?:[\d.,]| \d{3})*([eE][+-]?\d+)? ?[$€£¥₹%)]?")
DATE = re.compile(r"\d{1,4}[-/.]\w{1,3}[-/.]\d{1,4}([ T].*)?")

Row = Sequence[str]
Sign = Literal["name", "new word", "value", "number"]


class Header(NamedTuple):
    names: list[str]
    above: int  # rows before the first of the data
    notes: list[str]


class Fit(NamedTuple):
    """How much a row looks like the header. The greater fits better."""

    found: int = 0  # wanted names in it
    several: bool = False  # whether it has more than one filled cell
    full: bool = False  # whether it is as wide as the table, as a title is not
    minus_place: int = 0


def is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(tidy(cell)))


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def fit(row: Row, source: Source) -> Fit:
    keys = {name_key(cell) for cell in row}
    return Fit(sum(name_key(name) in keys for name in source.wanted), _filled(row) > 1)


def best_fit(rows: Sequence[Row], source: Source) -> Fit:
    best, width = Fit(), usual_width(rows)
    for at, row in enumerate(rows[:HEADER_WITHIN]):
        full = len(row) >= width - 1 and 2 * _filled(row) > width
        best = max(best, fit(row, source)._replace(full=full, minus_place=-at))
        if best[:3] == (len(source.wanted), True, True):
            break
    return best


def find_header(rows: Sequence[Row], source: Source) -> Header:
    """The header is the first row that has the wanted names, whatever title stands above it."""
    if not any(map(_filled, rows)):
        raise LabError(f"{source.path} is empty.")
    source.require_size(0, max(map(len, rows)))
    first = _first_row(rows)
    if source.options.header is False:
        return _without_header(rows, first, source)
    best = best_fit(rows, source)
    at = -best.minus_place
    names = list(rows[at])
    if best.found and (source.habits or (source.options.header and at <= first)):
        return Header(names, at + 1, [])
    if best.found and not _looks_like_data(rows, at, source):
        doubt = f"row {at + 1} is the header, though it has numbers; if it is data, see `header`"
        return Header(names, at + 1, [doubt] if any(map(is_number, names)) else [])
    if source.options.header or not _looks_like_data(rows, first, source):
        raise no_column(rows[first], source)
    shown = ", ".join(tidy(cell)[:20] for cell in rows[first][:6])
    raise LabError(
        f"{source.path} seems to have no header: row {first + 1} ({shown}) looks like data. With "
        f"--no-header (`header: false`), name columns by position, from 1 to {len(rows[first])}. "
        "If that row does name the columns, say so with --header (`header: true`)."
    )


def no_column(names: Row, source: Source) -> LabError:
    hint = suggest(source.wanted[0], (tidy(name)[:40] for name in names))
    return LabError(f"{source.path} has no column {source.wanted[0]!r} in a header row. {hint}")


def by_position(width: int, source: Source) -> list[str]:
    """Names for columns that have none: 1, 2 and so on, or those of the training file."""
    if not (names := source.habits.get("names")):
        return [str(at + 1) for at in range(width)]
    inputs = [name for name in names if name != source.habits["target"]]
    if width not in (len(names), len(inputs)):
        raise LabError(
            f"{source.path} has {width} columns. With no header it needs the training file's "
            f"{len(names)}, in their order, or {len(inputs)} without the target."
        )
    return list(names) if width == len(names) else inputs


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _first_row(rows: Sequence[Row]) -> int:
    """Where the table starts, under any title."""
    most = max(map(_filled, rows))
    return next(at for at, row in enumerate(rows) if _filled(row) > most / 2)


def _without_header(rows: Sequence[Row], first: int, source: Source) -> Header:
    width = usual_width(rows[first:])

    def is_title(row: Row) -> bool:
        """A sparse row of the table's width is data, and a short one with numbers is refused."""
        if len(row) == width and (source.habits or _filled(row[1:])):
            return False
        return not any(map(is_number, row))

    above = list(itertools.takewhile(is_title, rows[:first]))
    notes = [
        f"skipped row {at + 1}, above the table: {tidy(' '.join(row))[:60]!r}"
        for at, row in enumerate(above)
        if _filled(row)
    ]
    return Header(by_position(width, source), len(above), notes)


def _looks_like_data(rows: Sequence[Row], at: int, source: Source) -> bool:
    """Whether a row's cells are like those under them. Some headers are years or pixel numbers."""
    row = [tidy(cell) for cell in rows[at]]
    others = [r for r in rows[at + 1 :] or rows[:at] if len(r) == len(row) and r != rows[at]]
    gaps, wanted = {"", *map(str.lower, source.options.missing)}, set(map(name_key, source.wanted))
    signs = [
        (cell, _sign(cell, [r[place] for r in others], gaps)) for place, cell in enumerate(row)
    ]
    count = Counter(sign for _, sign in signs)
    of_wanted = {sign for cell, sign in signs if name_key(cell) in wanted}
    if "name" in of_wanted or count["name"] >= count["value"] + count["number"]:
        return False
    numbers = [cell for cell, sign in signs if sign == "number"]
    if not numbers:
        recurring = count["value"] + ("value" in of_wanted)  # the target's counts twice
        return not count["name"] and recurring > count["new word"]
    return not (_counts_up(numbers) and (count["name"] or "new word" in of_wanted))


def _sign(cell: str, under: list[str], gaps: set[str]) -> Sign | None:
    """What one cell says of its row. A word over numbers is a name; a recurring one is a value."""
    if cell.lower() in gaps:
        return None
    if _is_quantity(cell):
        return "number"
    under = [text for text in map(tidy, under) if text.lower() not in gaps]
    if cell in under:
        return "value"
    if sum(map(_is_quantity, under)) > 0.7 * len(under):
        return "name"
    return "new word" if 2 * len(set(under)) <= len(under) else None


def _is_quantity(text: str) -> bool:
    return bool(NUMBER.fullmatch(text) or DATE.fullmatch(text))


def _counts_up(cells: list[str]) -> bool:
    """As years, days, pixel numbers and wavelengths do."""
    if all(re.fullmatch(r"\d{4}-\d\d-\d\d.*", cell) for cell in cells):
        return len(cells) > 2 and cells == sorted(set(cells))
    if not all(re.fullmatch(r"\d+(\.\d+)?", cell) for cell in cells):
        return False
    steps = [float(b) - float(a) for a, b in itertools.pairwise(cells)]
    return min(steps, default=0) > 0 and (len(steps) > 5 or set(steps) in ({1}, {5}, {10}))
