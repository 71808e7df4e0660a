"""Decides what each column of a table is, and turns the columns into one matrix.

A column's description is saved with the model. In the matrix a category is its position in the
description's list (-1 if unknown), and a missing number is NaN.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator

import numpy as np

from perceptlab.data.about import Column
from perceptlab.data.readers.examples import Reading
from perceptlab.data.readers.gaps import doubtful_gaps
from perceptlab.data.readers.options import MAX_CATEGORIES, FileOptions
from perceptlab.data.readers.quantities import Survey, are_suffixed, read_values
from perceptlab.data.readers.table import Table, Words
from perceptlab.errors import LabError

MISSING = ""  # the category of an empty cell
UNREADABLE = "unreadable"
TRUE, FALSE = {"true", "yes", "t", "y", "1"}, {"false", "no", "f", "n", "0"}
# "id" counts only as a word of its own: not in amount_paid, max_bid or lipid.
ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_]|^(index|unnamed(: 0| 1)|row ?names?)$"
    r"|^(user|customer|client|member|patient|account|order|item|row)id$)|[a-z]I[dD]$"
)
NUMBERED_NAME = re.compile(r"(?i:(^|[\W_])(number|no|nr|phone|code|key)\.?$)|[a-z](Number|No|Key)$")
RANK_NAME = re.compile(r"(?i)(^|[\W_])(rank|ranking|position)($|[\W_])")
DATE_PARTS: dict[str, tuple[range, Callable[[np.ndarray], np.ndarray]]] = {
    "month": (
        range(1, 13),
        lambda days: np.floor(days).astype("M8[D]").astype("M8[M]").astype(int) % 12,
    ),
    "weekday": (range(1, 8), lambda days: (np.floor(days) + 3) % 7),  # 1 is Monday
    "hour": (range(24), lambda days: np.floor(days * 24 + 1e-6) % 24),
}


def choose_columns(
    survey: Survey, readings: dict[str, Reading], group: str | None, options: FileOptions
) -> tuple[list[Column], np.ndarray, list[str]]:
    """The columns worth learning from, their matrix, and a summary for the user."""
    table = survey.table
    set_aside = {table.spelled(name): "ignored" for name in options.ignore}
    set_aside |= {group: "groups the splits"} if group else {}
    types = {table.spelled(name): kind for name, kind in options.types.items()}
    columns, vectors, by_kind, gaps = [], [], dict[str, list[str]](), list[str]()
    for name, found in readings.items():
        if name not in set_aside and (name in types or found.useless == UNREADABLE):
            found = _read(survey, name, types.get(name))
        if reason := set_aside.get(name) or found.useless:
            by_kind.setdefault(f"left out ({reason})", []).append(name)
            continue
        if (count := len(found.column.get("categories", [])) - 1) > MAX_CATEGORIES:
            raise LabError(
                f"{table.path}, column {name!r}: {count:,} categories is past the limit of "
                f"{MAX_CATEGORIES:,}. List the column under `ignore`, or merge its rare values."
            )
        by_kind.setdefault(f"read as {found.column['kind']}", []).append(name)
        if found.column.get("bounds"):
            by_kind.setdefault("a bound, as in 90+ or <5, is taken for the value", []).append(name)
        gaps += _gaps(found.column, found.values)
        for column, vector in _with_parts(found.column, found.values):
            columns.append(column)
            vectors.append(vector)
    notes = [f"{kind}: {_listed(names, kind)}" for kind, names in by_kind.items()]
    if not columns:
        raise LabError(
            f"{table.path} has no column to learn from; {'; '.join(notes)}. See `types`."
        )
    if gaps:
        gaps.sort(key=lambda text: not text.endswith("')"))  # those with words are always shown
        notes.append(f"gaps, which get the median and a marker: {_listed(gaps, 'gaps')}")
    return columns, np.column_stack(vectors), notes


def _gaps(column: Column, values: np.ndarray) -> Iterator[str]:
    if count := np.count_nonzero(np.isnan(values)):
        words = ", ".join(map(repr, column.get("gaps", [])))
        yield f"{count:,} in {column['name']}" + (f" (counting {words})" if words else "")


def _listed(names: list[str], kind: str) -> str:
    most = len(names) if kind.startswith("left out") and len(names) < 100 else 12
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def read_unasked(survey: Survey, name: str) -> Reading:
    """A column as it is read by default. A fault in it matters only if it becomes an input."""
    try:
        return _read(survey, name, None)
    except LabError:
        return _category(name, survey.table.words(name), UNREADABLE)


def _read(survey: Survey, name: str, wanted: str | None) -> Reading:
    """A `wanted` type is never second-guessed."""
    table, kind = survey.table, wanted or survey.likeliest(name)
    if kind == "number" and not wanted and ID_NAME.search(name):
        fractional = any(re.fullmatch(r"-?\d*[.,]\d+", key) for key in table.words(name).keys)
        kind = kind if fractional else None
    if kind in ("number", "date") and (found := survey.describe(name, kind, bool(wanted))):
        return Reading(*found, None if wanted else _useless_numbers(name, found[1], kind))
    words = table.words(name)
    useless = None if wanted else _useless_words(name, words)
    some = words.keys[:: len(words.keys) // 1000 + 1]
    if useless == "identifier" and are_suffixed(some) and re.search("[., ]", "".join(some)):
        raise LabError(
            f"{table.where(name, int(np.argmax(words.codes >= 0)))} is one of many numbers with "
            "different units. Convert them to one, or list the column under `ignore`."
        )
    if kind == "boolean" or (not wanted and not useless and _is_boolean(set(words.keys))):
        return Reading({"name": name, "kind": "boolean"}, _truths(table, name, words))
    if not useless and (kept := _categories_among_gaps(table, words)):
        words = table.words(name, kept)
    return _category(name, words, useless)


def _categories_among_gaps(table: Table, words: Words) -> list[str]:
    """NA is a category beside EU, and also beside blanks, from which it may differ."""
    blanks = int(np.sum(words.codes < 0)) - sum(words.gaps.values())
    doubtful = doubtful_gaps(words, table.options)
    return [text for text, count, has_kin in doubtful if has_kin or min(count, blanks) > 2]


def _category(name: str, words: Words, useless: str | None) -> Reading:
    column = Column(name=name, kind="category", categories=[MISSING, *words.keys])
    return Reading(column, words.codes + 1.0, useless)


def _useless_numbers(name: str, values: np.ndarray, kind: str) -> str | None:
    known = values[~np.isnan(values)]
    if len(known) == len(values) and known.min() == known.max():
        return "always the same"
    if (
        kind != "number"
        or len(known) < 20
        or (known != known.round()).any()
        or RANK_NAME.search(name)
    ):
        return None
    if is_counter(known):  # out of order it may be a rank
        in_order = not 0.1 < np.mean(np.diff(known) > 0) < 0.9
        return "identifier" if in_order or NUMBERED_NAME.search(name) else None
    # Account and phone numbers have one length. A Reynolds number, say, does not.
    one_length = known.min() >= 1e4 and np.ptp(np.floor(np.log10(known))) == 0
    coded = one_length and NUMBERED_NAME.search(name) and len(np.unique(known)) > 0.9 * len(known)
    return "identifier" if coded else None


def is_counter(values: np.ndarray) -> bool:
    """Whether these are 1, 2, 3 and so on, in any order and from any start."""
    if not 0.9 * len(values) < np.ptp(values) < 1.2 * len(values) or (values % 1).any():
        return False
    return len(np.unique(values)) > 0.98 * len(values)


def _useless_words(name: str, words: Words) -> str | None:
    filled, distinct = int((words.codes >= 0).sum()), len(words.keys)
    if not filled or (distinct == 1 and filled == len(words.codes)):
        return "always the same" if filled else "empty"
    wordy = np.mean([key.count(" ") for key in words.keys[:1000]]) >= 3
    if (distinct >= 10 and distinct > (0.9 if distinct < 50 else 0.5) * filled) or (
        wordy and distinct > 100
    ):
        return "free text" if wordy else "identifier"
    return (
        "identifier" if distinct > min(100, max(10, filled / 3)) and ID_NAME.search(name) else None
    )


def _is_boolean(keys: set[str]) -> bool:
    letters = {key for key in keys if len(key) == 1}
    return keys <= TRUE | FALSE and any(letters <= set(pair) for pair in ("yn", "tf", "01"))


def _truths(table: Table, name: str, words: Words) -> np.ndarray:
    for code, key in enumerate(words.keys):
        if key.casefold() not in TRUE | FALSE:
            where = table.where(name, int(np.argmax(words.codes == code)))
            raise LabError(
                f"{where} is neither yes nor no. Correct it, or list it under `missing`."
            )
    return np.array([*(key.casefold() in TRUE for key in words.keys), np.nan])[words.codes]


def _with_parts(column: Column, values: np.ndarray) -> Iterator[tuple[Column, np.ndarray]]:
    """A date also gives its month, weekday and hour, where these vary."""
    yield column, values
    for part, (choices, _) in DATE_PARTS.items() if column["kind"] == "date" else ():
        codes = _date_part(values, part)
        if len(np.unique(codes[codes >= 0])) > 1:
            yield {**column, "part": part, "categories": list(map(str, choices))}, codes


def _date_part(days: np.ndarray, part: str) -> np.ndarray:
    return np.where(np.isnan(days), -1.0, DATE_PARTS[part][1](np.nan_to_num(days)))


def encode_columns(table: Table, columns: list[Column]) -> tuple[np.ndarray, list[str]]:
    """Another table's matrix for columns that were chosen before, and notes on what was new."""
    if absent := _absent(table, column_names(columns)):
        raise LabError(f"{table.path} lacks columns that the model needs: {_listed(absent, '')}.")
    x, notes, days = np.empty((table.rows, len(columns)), order="F"), [], np.empty(0)
    for at, column in enumerate(columns):
        name, kind = column["name"], column["kind"]
        if kind == "boolean":
            x[:, at] = _truths(table, name, table.words(name))
        elif kind == "category":
            words = table.words(name, column["categories"])
            known = column["categories"]  # pandas and spreadsheets make 2134 of the code 02134
            padded = {key.lstrip("0"): key for key in known if re.fullmatch(r"0+[1-9]\d*", key)}
            padded |= {key: key for key in known}
            keys = [MISSING, *(padded.get(key, key) for key in words.keys)]
            x[:, at] = recode(words.codes + 1, keys, known)
            if unseen := np.count_nonzero((x[:, at] < 0) & (words.codes >= 0)):
                notes.append(f"{name}: {unseen:,} rows have a category that training never saw")
        elif "part" in column:  # which follows its date
            every = list(map(str, DATE_PARTS[column["part"]][0]))
            x[:, at] = recode(_date_part(days, column["part"]), every, column["categories"])
        else:
            x[:, at] = days = read_values(table, column)
    return x, notes


def column_names(columns: list[Column]) -> list[str]:
    """Each once, although a date has several parts."""
    return list(dict.fromkeys(column["name"] for column in columns))


def _absent(table: Table, names: list[str]) -> list[str]:
    """One column cannot stand for two whose names differ only in case."""
    found = {name: table.spelled(name) for name in names if table.has(name)}
    uses = Counter(found.values())
    return [n for n in names if n not in found or (uses[found[n]] > 1 and found[n] != n)]


def recode(codes: np.ndarray, old: list[str], new: list[str]) -> np.ndarray:
    """Positions in one list of names as positions in another; -1 for those that it lacks."""
    places = {name: at for at, name in enumerate(new)}
    return np.array([*(places.get(name, -1) for name in old), -1])[codes.astype(int)]


def plain_columns(count: int) -> list[Column]:
    """For data whose columns have no names."""
    return [{"name": f"x{at + 1}", "kind": "number"} for at in range(count)]
