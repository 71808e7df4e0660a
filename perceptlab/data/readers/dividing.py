"""Divides the user's rows, so that no score is earned on what training has already seen."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from perceptlab.data.readers.chronology import stretches
from perceptlab.data.readers.dealing import deal_folds, first_alike, hold_out, lots
from perceptlab.data.readers.options import VALIDATION, FileOptions
from perceptlab.errors import LabError

LEFT_OUT, TEST = -1, -2  # any other part is a fold; or, with none, 0 to train and 1 to validate
VALIDATED_STRETCHES, TEST_STRETCHES = 20, 10


@dataclass(frozen=True)
class Rows:
    """All that the division depends on. Each array is [rows]."""

    own: int  # how many are the main file's; the rest came as the test set
    usable: np.ndarray  # whether it has a target
    strata: np.ndarray  # the first row of its class
    original: np.ndarray  # the row that it is a copy of, or itself
    leader: np.ndarray | None  # the first row of its group
    times: np.ndarray | None = None

    @property
    def draws(self) -> np.ndarray:
        return self.original if self.leader is None else self.leader[self.original]


class Division(NamedTuple):
    part: np.ndarray
    draw: np.ndarray
    folds: int
    notes: list[str]


def divide(rows: Rows, folds: int, options: FileOptions) -> Division:
    own = np.arange(len(rows.usable)) < rows.own
    leaked, notes = _in_test_set(rows, own)
    free = own & rows.usable & ~leaked
    test_share = options.test_share if own.all() else 0.0
    part = np.where(rows.usable & ~own, TEST, LEFT_OUT)
    if rows.times is None:
        part[free] = _dealt(rows, test_share, folds, options)[free[: rows.own]]
    else:
        part[free] = _in_order(rows.times[free], test_share, folds, options)
    strays = _strays(rows, part, free, options.seed)
    if folds and not options.folds and rows.times is not None and strays.sum() > free.sum() / 4:
        return divide(rows, 0, options)  # fewer cuts in time go through fewer groups
    if strays.any():
        part[strays] = LEFT_OUT
        notes.append(f"left out {strays.sum():,} rows whose group or original is in another split")
        if rows.leader is not None and rows.times is not None:
            notes[-1] += "; if you will predict for these same groups, set `group: false`"
    _require_all(part, folds + (rows.times is not None) if folds else 2, own, options)
    draw = rows.draws if rows.times is None else _stretch_draws(rows.times, part, rows.draws)
    return Division(part, draw, folds, notes)


def _in_test_set(rows: Rows, own: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The main file's rows that a separate test set repeats, or has the group of."""
    tested, notes = ~own & rows.usable, []
    leaked = own & np.isin(rows.original, rows.original[tested])
    if rows.leader is not None:
        shared = own & np.isin(rows.leader, rows.leader[tested])
        if shared.sum() > 0.9 * rows.own:
            notes.append("WARNING: the test file has training's groups, so it tests no new ones")
        else:
            leaked |= shared
    if leaked.any():
        notes.append(
            f"left out {leaked.sum():,} training rows whose copy or group is in the test set"
        )
    return leaked, notes


def _dealt(rows: Rows, test_share: float, folds: int, options: FileOptions) -> np.ndarray:
    """Copies are dealt as any row is, and only then moved, so that they shift no other row."""
    places = np.arange(rows.own)
    leader = places if rows.leader is None else rows.leader[: rows.own]
    dealt, part = places[leader == places], np.full(rows.own, TEST)
    dealt = dealt[~hold_out(rows.strata[dealt], test_share, options.seed, 0)]
    if folds:
        part[dealt] = deal_folds(rows.strata[dealt], folds, options.seed)
    else:
        share = (options.validation or VALIDATION) / (1 - test_share)
        part[dealt] = hold_out(rows.strata[dealt], share, options.seed, 1)
    return np.asarray(part[leader[rows.original[leader]]])


def _in_order(times: np.ndarray, test_share: float, folds: int, options: FileOptions) -> np.ndarray:
    """A row with no time is only ever trained on."""
    part, dated = np.zeros(len(times), np.int64), np.flatnonzero(~np.isnan(times))
    if test_share:
        late = stretches(times[dated], np.array([1 - test_share, test_share])) == 1
        part[dated[late]], dated = TEST, dated[~late]
    validation = options.validation or VALIDATION
    shares = np.ones(folds + 1) if folds else np.array([1 - test_share - validation, validation])
    part[dated] = stretches(times[dated], shares)
    return part


def _strays(rows: Rows, part: np.ndarray, free: np.ndarray, seed: int) -> np.ndarray:
    """Rows that time parts from their group, or that time or a group parts from their original."""
    strays, places = np.zeros(len(part), bool), np.flatnonzero(free)
    if rows.leader is not None and rows.times is not None:
        strays[places] = part[places] != _homes(rows.leader[places], part[places], seed)
    places = places[~strays[places]]
    strays[places] = part[places] != part[places[first_alike(rows.original[places])]]
    return strays


def _homes(leader: np.ndarray, part: np.ndarray, seed: int) -> np.ndarray:
    """For each row, the one part that its group keeps: that of one of the group's rows.

    The groups pick evenly from early to late, so each part gets some even if all span all the time.
    """
    groups, codes, sizes = np.unique(leader, return_inverse=True, return_counts=True)
    pick = (np.argsort(np.argsort(lots(seed, groups))) + 0.5) / len(groups)
    order = np.lexsort((part, part == TEST, codes))
    return np.asarray(part[order[np.cumsum(sizes) - sizes + (pick * sizes).astype(int)]][codes])


def _stretch_draws(times: np.ndarray, part: np.ndarray, draws: np.ndarray) -> np.ndarray:
    draw = np.zeros(len(part), np.int64)
    for rows, count in ((part > 0, VALIDATED_STRETCHES), (part == TEST, TEST_STRETCHES)):
        undated = np.isnan(times[rows]).all()  # a separate test file may have no times
        found = draws[rows] if undated else stretches(times[rows], np.ones(count))
        draw[rows] = draw.max() + 1 + found
    return draw


def _require_all(part: np.ndarray, parts: int, own: np.ndarray, options: FileOptions) -> None:
    tested = (part == TEST).any()
    if not own.all() and not tested:
        raise LabError(f"{options.test or options.path}: none of the test examples has a label.")
    if len(np.unique(part[part >= 0])) < parts or (options.test_share and not tested):
        raise LabError(
            f"{options.path} is too small to split: its {np.count_nonzero(part != LEFT_OUT):,} "
            "usable rows leave a split or a fold empty. Copies, rows of one `group` and rows of "
            "one `time` count as one, and a class needs three to be tested. Add rows, or set "
            "`folds: 2` or `test_share: 0`."
        )
