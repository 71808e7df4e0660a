"""A table of text cells, and their reading as numbers, dates or words."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from perceptlab.errors import LabError, suggest
from perceptlab.own.options import ReadOptions
from perceptlab.own.spelling import name_key, tidy, value_key

SURVEYED_CELLS = 100_000


@dataclass(frozen=True)
class Convention:
    """Two ways to read the same text, and the option that chooses between them."""

    option: str
    macros: dict[str, str]  # the option's values -> macros in table.sql


CONVENTIONS = {
    "number": Convention("decimal", {".": "point_number", ",": "comma_number"}),
    "date": Convention("dates", {"day_first": "day_first", "month_first": "month_first"}),
}


class Words(NamedTuple):
    """A column as codes into its distinct values. Code -1 is a missing value."""

    codes: np.ndarray
    keys: list[str]  # see value_key
    spellings: list[str]  # the commonest way that each is written
    merged: bool  # whether any value was spelled in more than one way


class Table:
    def __init__(self, db: Any, path: Path, names: list[str], separator: str, options: ReadOptions):
        self.db, self.path, self.separator, self.options = db, path, separator, options
        self.names = [tidy(name) or f"unnamed {at}" for at, name in enumerate(names, 1)]
        self._habits: dict[str, str] = {}
        self._keys = Counter(map(name_key, self.names))
        self._places = {name_key(name): at for at, name in enumerate(self.names)}
        db.execute("SET VARIABLE missing = ?::VARCHAR[]", [[t.lower() for t in options.missing]])
        db.execute(Path(__file__).with_suffix(".sql").read_text("utf-8"))
        if len(names) == 1:  # only then does DuckDB take an empty line for a row
            db.execute("DELETE FROM cells WHERE c0 IS NULL")
        self.rows: int = db.execute("SELECT count(*) FROM cells").fetchone()[0]
        if not self.rows:
            raise LabError(f"{path} has no rows under its header.")

    def assume(self, habits: dict[str, str]) -> None:
        """Where this file leaves a convention open, follow an earlier file, if it looks alike."""
        self._habits = habits if habits.get("separator") == self.separator else {}

    @property
    def habits(self) -> dict[str, str]:
        stated = {kind: getattr(self.options, c.option) for kind, c in CONVENTIONS.items()}
        known = {kind: choice for kind, choice in stated.items() if choice}
        return {"separator": self.separator, **self.conventions, **known}

    def has(self, name: str) -> bool:
        return name_key(name) in self._places

    def _column(self, name: str) -> str:
        """Users' names never reach SQL: the columns there are c0, c1 and so on."""
        if not self.has(name):
            raise LabError(f"{self.path} has no column {name!r}. {suggest(name, self.names)}")
        if self._keys[name_key(name)] > 1:
            raise LabError(f"{self.path} has more than one column called {name!r}. Rename one.")
        return f"c{self._places[name_key(name)]}"

    def spelled(self, name: str) -> str:
        """The name as this file has it."""
        return self.names[int(self._column(name)[1:])]

    def text(self, name: str) -> list[str]:
        cells = self.db.execute(f"SELECT coalesce({self._column(name)}, '') AS v FROM cells")
        return list(cells.fetchnumpy()["v"])

    def words(self, name: str) -> Words:
        column, missing = self._column(name), {"", *map(value_key, self.options.missing)}
        self.db.execute(
            "CREATE OR REPLACE TABLE words AS "
            f"SELECT coalesce({column}, '') AS v, count(*) AS n FROM cells "
            "GROUP BY v ORDER BY n DESC, v"
        )
        coded = self.db.execute(
            f"SELECT words.rowid AS code FROM cells JOIN words ON coalesce({column}, '') = v "
            "ORDER BY cells.rowid"
        ).fetchnumpy()["code"]
        raw = self.db.execute("SELECT v FROM words").fetchnumpy()["v"]
        keys = [value_key(value, self.options.keep_case) for value in raw]
        known = [
            (key, v) for key, v in zip(keys, raw, strict=True) if key.casefold() not in missing
        ]
        spellings = dict(reversed(known))
        places = {key: at for at, key in enumerate(sorted(spellings))}
        codes = np.array([places.get(key, -1) for key in keys])[coded]
        merged = len({tidy(value) for _, value in known}) > len(places)
        return Words(codes, list(places), [tidy(spellings[key]) for key in places], merged)

    @cached_property
    def _survey(self) -> dict[str, dict[str, int]]:
        """For a sample of rows: how many cells of each column are filled, and each macro reads."""
        stride = max(1, self.rows // max(100, SURVEYED_CELLS // len(self.names)))
        counts = ["count(v)", "count(point_number(v))", "count(comma_number(v))"]
        counts += [
            f"count(CASE WHEN plain_number(v) IS NULL THEN {m}(v) END)"
            for m in CONVENTIONS["date"].macros
        ]
        found = self.db.execute(
            f"SELECT name, {', '.join(counts)} FROM (SELECT name, filled(cell) AS v FROM ("
            f"UNPIVOT (FROM cells WHERE rowid % {stride} = 0) ON * INTO NAME name VALUE cell"
            ")) GROUP BY name"
        ).fetchall()
        labels = "filled", *(choice for c in CONVENTIONS.values() for choice in c.macros)
        blank = {f"c{at}": dict.fromkeys(labels, 0) for at in range(len(self.names))}
        return blank | {column: dict(zip(labels, tally, strict=True)) for column, *tally in found}

    def likely_kind(self, name: str) -> str | None:
        """`number` or `date` if most cells read as one."""
        return self._likely_kind(self._survey[self._column(name)])

    def _likely_kind(self, tally: dict[str, int]) -> str | None:
        for kind, convention in CONVENTIONS.items():
            if max(tally[choice] for choice in convention.macros) > 0.7 * tally["filled"]:
                return kind
        return None

    def _shown(self, tally: dict[str, int], kind: str) -> str | None:
        """The convention that reads more of a column than the other does."""
        first, second = CONVENTIONS[kind].macros
        if self._likely_kind(tally) != kind or tally[first] == tally[second]:
            return None
        return first if tally[first] > tally[second] else second

    @cached_property
    def conventions(self) -> dict[str, str]:
        """Those that the file's columns show, and agree on."""
        shown = {
            k: {self._shown(t, k) for t in self._survey.values()} - {None} for k in CONVENTIONS
        }
        return {kind: str(choices.pop()) for kind, choices in shown.items() if len(choices) == 1}

    def values(self, name: str, kind: str) -> np.ndarray:
        """A column of numbers, or of dates as days since 1970. Missing values are NaN."""
        column, convention = self._column(name), CONVENTIONS[kind]
        choice = (
            getattr(self.options, convention.option)
            or self._shown(self._survey[column], kind)
            or self.conventions.get(kind)
            or self._habits.get(kind)
            or self._only_reading(name, kind)
        )
        found = self.db.execute(
            f"SELECT CASE WHEN v IS NULL THEN 'nan' "
            f"ELSE coalesce({convention.macros[choice]}(v), 'inf') END AS x "
            f"FROM (SELECT filled({column}) AS v FROM cells)"
        ).fetchnumpy()["x"]
        for row in np.flatnonzero(np.abs(found) > 1e30)[:1]:
            raise LabError(
                f"{self.where(name, row)} is not a {kind} like the rest of the column. Correct it, "
                f"list it under `missing`, set `{convention.option}`, or make the column a "
                "category under `types`."
            )
        return np.asarray(found) + 0.0  # which turns -0 into 0

    def _only_reading(self, name: str, kind: str) -> str:
        """Search the whole column for its convention; refuse if it shows none, and needs one."""
        column, convention = self._column(name), CONVENTIONS[kind]
        (first, a), (second, b) = convention.macros.items()
        doubtful = f"NOT regexp_matches({column}, '^\\d{{4}}')"
        if kind == "number":  # 1.234 is in doubt only where decimal commas are at home
            doubtful = (
                f"contains({column}, ',') OR {self.separator == ';'} AND contains({column}, '.')"
            )
        readable_a, readable_b, row = self.db.execute(
            "SELECT count(a), count(b), min(place) FILTER (a != b) FROM ("
            f"SELECT place, {a}(v) AS a, {b}(v) AS b FROM ("
            f"SELECT rowid AS place, filled({column}) AS v FROM cells WHERE {doubtful}))"
        ).fetchone()
        if readable_a == readable_b and row is not None:
            raise LabError(
                f"{self.where(name, row)} can be read in two ways, and nothing in the file says "
                f'which. Set `{convention.option}` to "{first}" or "{second}".'
            )
        return second if readable_b > readable_a else first

    def where(self, name: str, row: int) -> str:
        query = f"SELECT {self._column(name)} FROM cells LIMIT 1 OFFSET {int(row)}"
        cell = self.db.execute(query).fetchone()[0]
        return f"{self.path}, data row {row + 1}, column {name!r}: {cell[:60]!r}"
