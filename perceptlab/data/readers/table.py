"""A table of cells in a database, found by the names of their columns."""

import re
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from perceptlab.data.readers.source import TYPED, Loaded, Source, any_filled
from perceptlab.data.readers.spelling import name_key, tidy, value_key
from perceptlab.errors import LabError, suggest

# What a spreadsheet writes where a formula has no value. In a workbook such cells are empty.
FORMULA_ERRORS = ("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!")
BLOCK = 100  # columns


class Words(NamedTuple):
    """A column as codes into its distinct values. Code -1 is a missing value."""

    codes: np.ndarray
    keys: list[str]  # see value_key
    spellings: list[str]  # the commonest way that each is written
    merged: bool  # whether any value was spelled in more than one way
    gaps: dict[str, int]  # text that was taken for a missing value, and in how many rows


class Table:
    def __init__(self, db: Any, source: Source, loaded: Loaded):
        self.db, self.path, self.options = db, source.path, source.options
        self.separator, self.notes = loaded.separator, list(loaded.notes)
        self.names = [tidy(name) or f"unnamed {at}" for at, name in enumerate(loaded.names, 1)]
        self._block: int | None = None
        self._alike = defaultdict[str, list[int]](list)
        for at, name in enumerate(self.names):
            self._alike[name_key(name)].append(at)
        self._missing = [*(text.lower() for text in self.options.missing), *FORMULA_ERRORS]
        numbers = [text for text in self._missing if text[-1:].isdigit()]
        typed = [f"{TYPED}{text}{end}" for text in numbers for end in ("", ".0")]
        db.execute("SET VARIABLE missing = ?::VARCHAR[]", [[*self._missing, *typed]])
        db.execute(Path(__file__).with_suffix(".sql").read_text("utf-8"))
        if len(self.names) == 1:  # empty lines are rows here, but not those that end the file
            last = "SELECT coalesce(max(rowid), -1) FROM cells WHERE c0 IS NOT NULL"
            db.execute(f"DELETE FROM cells WHERE rowid > ({last})")
        self.rows: int = db.execute("SELECT count(*) FROM cells").fetchone()[0]
        if not self.rows:
            raise LabError(f"{self.path} has no rows under its header.")
        self._refuse_second_header(loaded.names)

    def _refuse_second_header(self, names: list[str]) -> None:
        words = [(at, name) for at, name in enumerate(names) if re.search(r"[^\W\d]", name)][-3:]
        if len(words) < 2 or self.options.header is False:
            return
        same = " AND ".join(f"trim(c{at}, ' ' || chr(65279)) = ?" for at, _ in words)
        cells = [name.strip() for _, name in words]
        (row,) = self.db.execute(f"SELECT min(rowid) FROM cells WHERE {same}", cells).fetchone()
        if row is not None:
            raise LabError(
                f"{self.path}, data row {row + 1} repeats the header, as where two files were "
                "joined. Delete that row."
            )

    def has(self, name: str) -> bool:
        return name_key(name) in self._alike

    def column(self, name: str) -> str:
        """Users' names never reach SQL: the columns there are c0, c1 and so on."""
        if not self.has(name):
            raise LabError(f"{self.path} has no column {name!r}. {suggest(name, self.names)}")
        alike = self._alike[name_key(name)]
        places = [at for at in alike if self.names[at] == tidy(name)] or alike
        if len(places) > 1:
            raise LabError(f"{self.path} has more than one column called {name!r}. Rename one.")
        return f"c{places[0]}"

    def cells(self, name: str) -> str:
        """The SQL table to read this column from, until another column's is asked for.

        A query takes time for each column of its table, so a wide one is read a block at a time.
        """
        if len(self.names) <= 3 * BLOCK:
            return "cells"
        if (block := int(self.column(name)[1:]) // BLOCK) != self._block:
            places = range(len(self.names))[block * BLOCK :][:BLOCK]
            some = ", ".join(f"c{at}" for at in places)
            self.db.execute(f"CREATE OR REPLACE TABLE block AS SELECT {some} FROM cells")
            self._block = block
        return "block"

    def spelled(self, name: str) -> str:
        """The name as this file has it."""
        return self.names[int(self.column(name)[1:])]

    def filled_rows(self) -> np.ndarray:
        """The positions of the rows that are not blank."""
        query = f"SELECT {any_filled(len(self.names))} AS filled FROM cells"
        return np.flatnonzero(self.db.execute(query).fetchnumpy()["filled"])

    def text(self, name: str) -> list[str]:
        cells = self.db.execute(f"SELECT written({self.column(name)}) AS v FROM cells")
        return list(cells.fetchnumpy()["v"])

    def words(self, name: str, kept: Collection[str] = ()) -> Words:
        """`kept` are values, although they are listed under `missing`."""
        column, cells = self.column(name), self.cells(name)
        missing = {"", *map(value_key, self._missing)} - set(map(value_key, filter(None, kept)))
        self.db.execute(
            "CREATE OR REPLACE TABLE words AS "
            f"SELECT coalesce({column}, '') AS v, count(*) AS n FROM {cells} "
            "GROUP BY v ORDER BY n DESC, v"
        )
        coded = self.db.execute(
            f"SELECT words.rowid AS code FROM {cells} JOIN words ON coalesce({column}, '') = v "
            f"ORDER BY {cells}.rowid"
        ).fetchnumpy()["code"]
        raw, counts = self.db.execute("SELECT v, n FROM words").fetchnumpy().values()
        keys = [value_key(value, self.options.keep_case) for value in raw]
        known, gaps = [], defaultdict[str, int](int)
        for key, value, count in zip(keys, raw, counts, strict=True):
            if key.casefold() not in missing:
                known.append((key, value))
            elif key:
                gaps[tidy(value)] += int(count)
        spellings = dict(reversed(known))
        places = {key: at for at, key in enumerate(sorted(spellings))}
        codes = np.array([places.get(key, -1) for key in keys])[coded]
        merged = len({tidy(value) for _, value in known}) > len(places)
        return Words(codes, list(places), [tidy(spellings[key]) for key in places], merged, gaps)

    def where(self, name: str, row: int) -> str:
        query = f"SELECT written({self.column(name)}) FROM cells LIMIT 1 OFFSET {int(row)}"
        cell = self.db.execute(query).fetchone()[0]
        return f"{self.path}, data row {row + 1}, column {name!r}: {cell[:60]!r}"
