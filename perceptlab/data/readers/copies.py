"""Finds rows that are copies of one record, as opposed to rows that happen to be equal."""

import hashlib
from collections.abc import Sequence

import numpy as np

from perceptlab.data.readers.dealing import first_alike, scrambled

FALSE_SHARE = 0.05  # of the rows taken for copies, how many chance may account for
MOST_REPEATS = 0.9  # as a share of the rows; with more, the table is one of a few kinds of thing
MEASURED = 20  # distinct numbers, from which a column counts as a measurement
HALVINGS = 4


def first_image(x: np.ndarray) -> np.ndarray:
    """For each image, the position of the first that is identical."""
    digests = b"".join(hashlib.sha256(row.tobytes()).digest()[:8] for row in x)
    return first_alike(np.frombuffer(digests, np.uint64))


def first_record(
    columns: Sequence[np.ndarray], numeric: Sequence[bool], classes: np.ndarray | None = None
) -> np.ndarray:
    """For each row, the position of the row that it is a copy of, or else its own."""
    rows = np.arange(len(columns[0]))
    first = first_alike(_hashed(columns, len(rows)))
    distinct = np.flatnonzero(first == rows)
    repeats = 1 - len(distinct) / len(rows)
    if not 0 < repeats <= MOST_REPEATS:
        return rows
    asked = np.searchsorted(distinct, np.unique(first[first != rows]))
    chance = _chance([column[distinct] for column in columns], numeric, asked)
    copied = distinct[asked[len(rows) * chance < FALSE_SHARE * repeats]]
    if classes is not None:
        copied = np.union1d(copied, _oversampled(first, classes))
    return np.where(np.isin(first, copied), first, rows)


def _oversampled(first: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The distinct rows of any class in which most recur, if few recur in the most varied class."""
    kinds = [np.unique(first[classes == k], return_counts=True) for k in np.unique(classes)]
    recurring = [np.mean(counts > 1) for _, counts in kinds]
    usual = recurring[np.argmax([len(rows) for rows, _ in kinds])]
    found = (r for (r, _), share in zip(kinds, recurring, strict=True) if share > usual + 0.5)
    return np.hstack([first[:0], *(rows for rows in found if len(rows) >= MEASURED)])


def _chance(columns: list[np.ndarray], numeric: Sequence[bool], asked: np.ndarray) -> np.ndarray:
    """How likely a fresh row is to equal each `asked` one of these distinct rows.

    Columns may depend on each other, so their own odds cannot just be multiplied. But where chance
    makes whole rows equal, it makes many more equal in half of the columns, and those are counted.
    """
    rows = len(columns[0])

    def matched(some: Sequence[np.ndarray]) -> tuple[np.ndarray, int]:
        hashes = _hashed(some, rows)
        values, counts = np.unique(hashes, return_counts=True)
        return (counts[np.searchsorted(values, hashes[asked])] - 1) / rows, len(values)

    def chance_of(half: np.ndarray) -> np.ndarray:
        share = matched([columns[at] for at in half])[0]
        unmatched = np.ones(len(asked))  # too rare to count; measurements tell how much too rare
        for at in [at for at in half if numeric[at]][:6]:
            own, values = matched([columns[at]])
            if values >= MEASURED:
                unmatched *= own + 0.5 / rows
        return np.where(share > 0, share, np.minimum(unmatched, 0.5 / rows))

    rng = np.random.default_rng(0)
    halves = (np.array_split(rng.permutation(len(columns)), 2) for _ in range(HALVINGS))
    return np.asarray(np.max([chance_of(a) * chance_of(b) for a, b in halves], axis=0))


def _hashed(columns: Sequence[np.ndarray], rows: int) -> np.ndarray:
    hashes = np.zeros(rows, np.uint64)
    for column in columns:
        hashes = scrambled(hashes ^ np.where(np.isnan(column), np.inf, column + 0.0).view("u8"))
    return hashes
