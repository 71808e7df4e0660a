"""Reads columns of numbers and dates.

How a column is written is settled once, from the training file, and goes into its description:
the convention (`decimal` or `dates`), whether its cells bear a mark (`percent` or `zoned`), and
the words that stand for `gaps`; also a `unit`, a `currency`, whether `bounds` such as 90+ occur,
and the year from which a `century` of two-digit years runs. From then on a cell is read by that
description alone. Where the training file showed nothing the field is None, and a cell that can be
read in two ways is refused.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from perceptlab.data.about import Column
from perceptlab.data.readers.centuries import in_window, window_start
from perceptlab.data.readers.table import Table
from perceptlab.errors import LabError

SURVEYED_CELLS = 100_000
FEW = 10  # distinct values, which could as well be categories
LARGEST = 1e30
CODE = re.compile(r"\d.*[^\W\d]|[^\W\d].*\d")  # has letters and digits
MEASURE = re.compile(r"[a-z]+ [\d.,]+|[\d.,]+( \w+|[a-z]+)")  # about 12, 12 KG, 12kg
SUFFIXED = re.compile(r"\W?[\d.,]*\d ?([^\W\d]+)")
BOUND = re.compile(r"[<>≤≥]=? ?-?[\d.,]+|[\d.,]+ ?\+")  # <0.5, 90+


@dataclass(frozen=True)
class Notation:
    """The ways in which one kind of quantity is written. The macros are in table.sql."""

    option: Literal["decimal", "dates"]  # chooses between two ways to read the same text
    macros: dict[str, str]  # by the option's values
    mark: Literal[
        "percent", "zoned"
    ]  # changes what a cell's digits mean; also the macro that finds it
    mark_name: str


NOTATIONS = {
    "number": Notation("decimal", {".": "point_number", ",": "comma_number"}, "percent", "% sign"),
    "date": Notation(
        "dates", {"day_first": "day_first", "month_first": "month_first"}, "zoned", "time zone"
    ),
}


class Tally(NamedTuple):
    """What a sample of a column's cells shows, if they are taken for one kind."""

    share: float = 0  # of the filled cells, that are of this kind
    shown: str | None = None  # the convention that reads more of them than the other
    matters: bool = False  # whether the conventions differ on any of them
    typed: bool = False  # whether the file stores them as numbers


class Cells(NamedTuple):
    values: np.ndarray  # NaN for a gap, and infinity for a cell that cannot be read
    marked: np.ndarray
    currencies: dict[str, int]  # each sign's first row, the commonest sign first


class Survey:
    """Settles how the training file's columns are written."""

    def __init__(self, table: Table):
        self.table = table

    def likeliest(self, name: str) -> str | None:
        """`number` or `date`, if more than a stray few of the cells read as one."""
        tallies = self._tallies[self.table.column(name)]
        kind = max(tallies, key=lambda kind: tallies[kind].share)
        if self._unit(name):
            return "number"
        versions = kind == "date" and self._has_versions(name)
        return kind if tallies[kind].share > 0.02 and not versions else None

    def _sampled(self, name: str, aggregates: str) -> Any:
        query = f"SELECT {aggregates} FROM surveyed WHERE name = ? AND v IS NOT NULL"
        return self.table.db.execute(query, [self.table.column(name)]).fetchone()

    def _has_versions(self, name: str) -> bool:
        """1.3.12 is a date only beside 13.3.12 or 01.03.12. Nor is the season 2009-10 one."""
        version = r"regexp_full_match(v, '(\d|1[012])(\.(0|[1-9]\d?)){1,2}(\D.*)?')"
        season = "length(v) = 7 AND (try_cast(v[:4] AS INT) + 1) % 100 = try_cast(v[6:] AS INT)"
        return any(self._sampled(name, f"bool_and({version}), bool_and(({season}) IS TRUE)"))

    def _unit(self, name: str) -> str | None:
        """What nearly all cells add to a number, such as kg; h:m or m:s if they tell a time."""
        if any(tally.share > 0.05 for tally in self._tallies[self.table.column(name)].values()):
            return None
        distinct, times, seconds, first, units = self._sampled(
            name,
            "count(DISTINCT v), avg((contains(v, ':') AND span(v).h != '' "
            "OR worded_span(v).h != '' AND worded_span(v).m != '')::INT), "
            "bool_or(span(v).s != ''), max(or_zero(span(v).h)) FILTER (span(v).s = ''), "
            "histogram(unit_of(v))",
        )
        if distinct <= FEW:
            return None
        if times > 0.7:
            return "m:s" if seconds and (first or 0) > 24 else "h:m"  # as in 59:30, 1:02:10
        unit = max(units, key=units.get)
        return unit if units[unit] > 0.9 * sum(units.values()) and unit not in ("", "th") else None

    def describe(self, name: str, kind: str, insist: bool) -> tuple[Column, np.ndarray] | None:
        """A column and its values; or None, unless told to insist, if it is better read as text."""
        table, notation = self.table, NOTATIONS[kind]
        tally = self._tallies[table.column(name)][kind]
        column: Column = {"name": name, "kind": kind}
        column[notation.option] = getattr(table.options, notation.option) or tally.shown
        if kind == "number" and (unit := self._unit(name)):
            column["unit"] = unit
        cells = _cells(table, column)
        at_first = dict(column)
        if np.isinf(cells.values).any():
            strays = _strays(table, column)
            if kind == "number" and _has_bounds(cells.values, strays):
                column["bounds"] = True
                strays = _strays(table, column)
            known, gaps = cells.values[np.isfinite(cells.values)], _gap_words(strays, name)
            coded = kind == "number" and _are_codes(known, strays)
            if not insist and (coded or not _are_quantities(known, strays, gaps)):
                return None
            if gaps:
                column["gaps"] = gaps
        column[notation.option] = column[notation.option] or self._convention(column, tally)
        if column != at_first:
            cells = _cells(table, column)
        column[notation.mark] = _is_marked(cells, kind)
        if cells.currencies:
            column["currency"] = next(iter(cells.currencies))
        values = _checked(table, column, cells)
        if kind == "date" and (dated := ~np.isnan(values)).any():
            column["century"] = window_start(values[dated], _short_years(table, name)[dated])
        return column, _in_century(table, column, values)

    def _convention(self, column: Column, tally: Tally) -> str | None:
        """For a column whose sample shows none: as the whole of it shows, or the other columns."""
        name, kind = column["name"], column["kind"]
        first, second = NOTATIONS[kind].macros
        lead, row = _doubts(self.table, column)
        if lead:
            return first if lead > 0 else second
        shown = self._shown[kind]
        needed = tally.matters or row is not None
        if len(shown) == 1 and (needed or (kind == "number" and not tally.typed)):
            return next(iter(shown))
        if row is not None:
            raise _in_doubt(self.table, name, kind, row)
        return first if needed else None

    @cached_property
    def _shown(self) -> dict[str, set[str | None]]:
        """For each kind, the conventions that any of the columns show."""
        return {
            kind: {t[kind].shown for t in self._tallies.values() if t[kind].share > 0.7} - {None}
            for kind in NOTATIONS
        }

    @cached_property
    def _tallies(self) -> dict[str, dict[str, Tally]]:
        table = self.table
        stride = max(1, table.rows // max(100, SURVEYED_CELLS // len(table.names)))
        both = "count(a), count(b), bool_or(a IS DISTINCT FROM b)"
        sample = (
            "SELECT name, filled(cell) AS v FROM ("
            f"UNPIVOT (FROM cells WHERE rowid % {stride} = 0) ON * INTO NAME name VALUE cell)"
        )
        table.db.execute(f"CREATE OR REPLACE TABLE surveyed AS {sample}")
        tallies = {f"c{at}": dict.fromkeys(NOTATIONS, Tally()) for at in range(len(table.names))}
        for kind, notation in NOTATIONS.items():
            (first, a), (second, b) = notation.macros.items()
            eligible = "plain_number(v) IS NULL" if kind == "date" else "true"
            found = table.db.execute(
                f"SELECT name, count(v), bool_and(typed(v)), {both} FROM (SELECT name, v, "
                f"CASE WHEN {eligible} THEN {a}(v) END AS a, CASE WHEN {eligible} THEN {b}(v) END "
                "AS b FROM surveyed WHERE v IS NOT NULL) GROUP BY name"
            ).fetchall()
            for column, filled, typed, by_a, by_b, matters in found:
                shown = None if by_a == by_b else first if by_a > by_b else second
                tallies[column][kind] = Tally(max(by_a, by_b) / filled, shown, matters, typed)
        return tallies


def read_values(table: Table, column: Column) -> np.ndarray:
    """Numbers, or dates as days since 1970, by a column's description. A gap is NaN."""
    name, kind = column["name"], column["kind"]
    option = NOTATIONS[kind].option
    column = column.copy()
    column[option] = getattr(table.options, option) or column.get(option)
    if not column[option] and (row := _doubts(table, column)[1]) is not None:
        raise _in_doubt(table, name, kind, row)
    return _in_century(table, column, _checked(table, column, _cells(table, column)))


def _short_years(table: Table, name: str) -> np.ndarray:
    query = rf"SELECT NOT regexp_matches(written({table.column(name)}), '\d{{4}}') AS s FROM cells"
    return np.asarray(table.db.execute(query).fetchnumpy()["s"])


def _in_century(table: Table, column: Column, values: np.ndarray) -> np.ndarray:
    if "century" in column:
        short = _short_years(table, column["name"]) & ~np.isnan(values)
        values[short] = in_window(values[short], column["century"])
    return values


def _cell(table: Table, column: Column) -> str:
    """SQL for a cell's text, without the column's unit or a bound's sign."""
    v = f"filled({table.column(column['name'])})"
    if unit := column.get("unit", "").replace("'", ""):
        v = f"{'in_hours' if ':' in unit else 'without_unit'}({v}, '{unit}')"
    return f"unbounded({v})" if column.get("bounds") else v


def _reading(column: Column) -> str:
    """SQL for the value of the cell `v`."""
    notation = NOTATIONS[column["kind"]]
    choice = column[notation.option]
    macros = [notation.macros[choice]] if choice else notation.macros.values()
    return f"coalesce({', '.join(f'{macro}(v)' for macro in macros)}, 'inf')"


def _plain_numbers(table: Table, column: Column) -> np.ndarray | None:
    """Most columns are bare digits throughout, and this query is several times quicker."""
    if column["kind"] != "number" or any(re.search(r"\d", t) for t in table.options.missing):
        return None
    v, cells = table.column(column["name"]), table.cells(column["name"])
    macro = "plain_comma_number" if column["decimal"] == "," else "plain_number"
    otherwise = f"CASE WHEN filled({v}) IS NULL THEN 'nan' ELSE 'inf' END::DOUBLE"
    found = table.db.execute(f"SELECT coalesce({macro}({v}), {otherwise}) AS x FROM {cells}")
    values = np.asarray(found.fetchnumpy()["x"])
    return None if np.isinf(values).any() else values


def _cells(table: Table, column: Column) -> Cells:
    if (plain := _plain_numbers(table, column)) is not None:
        return Cells(plain + 0.0, np.zeros(len(plain), bool), {})
    gaps = column.get("gaps")
    is_gap = "v IS NULL OR list_contains(?, lower(v))" if gaps else "v IS NULL"
    values, marked = (
        table.db.execute(
            f"SELECT CASE WHEN {is_gap} THEN 'nan' ELSE {_reading(column)} END AS x, "
            f"coalesce({NOTATIONS[column['kind']].mark}(v), false) AS marked "
            f"FROM (SELECT {_cell(table, column)} AS v FROM {table.cells(column['name'])})",
            [gaps] if gaps else [],
        )
        .fetchnumpy()
        .values()
    )
    values = np.asarray(values) + 0.0  # which turns -0 into 0
    return Cells(values, np.asarray(marked), _currencies(table, column))


def _currencies(table: Table, column: Column) -> dict[str, int]:
    if column["kind"] != "number":
        return {}
    sign, cells = f"currency({_cell(table, column)})", table.cells(column["name"])
    query = f"SELECT {sign} AS s, min(rowid) FROM {cells} WHERE s != '' GROUP BY s"
    return dict(table.db.execute(f"{query} ORDER BY count(*) DESC, s").fetchall())


def _strays(table: Table, column: Column) -> dict[str, int]:
    """The text of cells that cannot be read, with the number of cells that have it in any case."""
    return dict(
        table.db.execute(
            f"SELECT min(v), count(*) FROM (SELECT {_cell(table, column)} AS v "
            f"FROM {table.cells(column['name'])}) WHERE v IS NOT NULL AND NOT typed(v) "
            f"AND isinf({_reading(column)}) GROUP BY lower(v)"
        ).fetchall()
    )


def _gap_words(strays: dict[str, int], name: str) -> list[str]:
    """Words that recur. One that does not is likelier a slip, and the name a repeated header."""
    recurring = (text for text, count in strays.items() if count > 1 and text != name)
    return sorted(text.lower() for text in recurring if not re.search(r"\d", text))


def _has_bounds(values: np.ndarray, strays: dict[str, int]) -> bool:
    """Whether a bound recurs among measurements. Among a few numbers it is one more band."""
    recurs = any(count > 1 and BOUND.fullmatch(text) for text, count in strays.items())
    return recurs and len(np.unique(values[np.isfinite(values)])) > FEW


def _are_codes(known: np.ndarray, strays: dict[str, int]) -> bool:
    """Whether whole numbers stand among many codes such as PC 17599, and so are codes too."""
    codes = sum(bool(CODE.search(text)) and not MEASURE.fullmatch(text) for text in strays)
    return codes >= max(5, len(strays) / 2, 0.02 * len(np.unique(known))) and not (known % 1).any()


def _are_quantities(known: np.ndarray, strays: dict[str, int], gaps: list[str]) -> bool:
    """Whether a column is of numbers or dates with some text in it, and not of categories."""
    distinct = len(np.unique(known))
    if len(known) > 0.7 * (len(known) + sum(strays.values())):
        lone_words = strays and not gaps and not any(re.search(r"\d", text) for text in strays)
        if lone_words and 0 < distinct <= FEW and len(known) > 3 * distinct:
            return False  # one more category, as a rotary engine is among cylinder counts
        return distinct > FEW or sum(count > 1 for count in strays.values()) == len(gaps) <= 1
    if distinct > FEW and are_suffixed(strays):
        return True
    varied = distinct > max(FEW, 2 * len(strays))
    return varied and (len(gaps) == len(strays) or distinct > len(known) / 2)


def are_suffixed(texts: Collection[str]) -> bool:
    """Whether the text is many numbers with one or two endings, as in 172.8k or 45.10 CR."""
    endings = [found[1].lower() for found in map(SUFFIXED.fullmatch, texts) if found]
    return len(endings) > max(FEW, 0.9 * len(texts)) and len(set(endings)) <= 2


def _is_marked(cells: Cells, kind: str) -> bool | None:
    """Whether cells must bear the mark, must not, or (None) mean the same either way."""
    telling = _telling(cells)
    bare = cells.values[telling & ~cells.marked]
    marked = np.count_nonzero(telling & cells.marked)
    if not len(bare):
        return True if marked else None
    if kind == "number":  # 0.1 and 10% are alike, but 10 and 10% cannot both be right
        return None if np.abs(bare).max() <= 1 else bool(marked > len(bare))
    return None if marked else False


def _telling(cells: Cells) -> np.ndarray:
    return np.isfinite(cells.values) & (cells.values != 0)


def _checked(table: Table, column: Column, cells: Cells) -> np.ndarray:
    name, kind = column["name"], column["kind"]
    notation = NOTATIONS[kind]
    choice, marked = column[notation.option], column.get(notation.mark)
    for row in np.flatnonzero(np.abs(cells.values) > LARGEST)[:1]:
        how = f' (`{notation.option}` is "{choice}")' if choice else ""
        raise LabError(
            f"{table.where(name, row)} is not a {kind} as the column is read{how}. Correct it, "
            f"list it under `missing`, set `{notation.option}`, or train with the column as a "
            "category under `types`."
        )
    for sign, first in cells.currencies.items():
        if sign != column.get("currency", sign):
            raise LabError(
                f"{table.where(name, first)} is in {sign}, and the column's training cells are in "
                f"{column['currency']}. Convert the amounts to one currency."
            )
    if marked is not None:
        for row in np.flatnonzero(_telling(cells) & (cells.marked != marked))[:1]:
            has, had = ("no", "one") if marked else ("a", "none")
            raise LabError(
                f"{table.where(name, row)} has {has} {notation.mark_name}, and the column's "
                f"training cells have {had}, so its meaning is in doubt. Write it as they are."
            )
    return cells.values


def _doubts(table: Table, described: Column) -> tuple[int, int | None]:
    """How many more cells the first convention reads, and the first row that has two readings."""
    kind, cells = described["kind"], table.cells(described["name"])
    column, (a, b) = table.column(described["name"]), NOTATIONS[kind].macros.values()
    doubtful = f"NOT regexp_matches({column}, '^\\d{{4}}')"
    if kind == "number":  # 1.234 is in doubt only where decimal commas are at home
        doubtful = (
            f"contains({column}, ',') OR {table.separator == ';'} AND contains({column}, '.')"
        )
    if not table.db.execute(f"SELECT 1 FROM {cells} WHERE {doubtful} LIMIT 1").fetchall():
        return 0, None
    return table.db.execute(
        "SELECT count(a) - count(b), min(place) FILTER (a != b) FROM ("
        f"SELECT place, {a}(v) AS a, {b}(v) AS b FROM ("
        f"SELECT rowid AS place, {_cell(table, described)} AS v FROM {cells} WHERE {doubtful}))"
    ).fetchone()


def _in_doubt(table: Table, name: str, kind: str, row: int) -> LabError:
    notation = NOTATIONS[kind]
    first, second = notation.macros
    return LabError(
        f"{table.where(name, row)} can be read in two ways, and nothing in the training data says "
        f'which. Set `{notation.option}` to "{first}" or "{second}".'
    )
