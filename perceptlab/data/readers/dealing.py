"""Deals rows into splits as cards are dealt: fairly, and with no regard to those still to come.

The k-th row of a class gets its place from the seed, the class and k alone. So each split has its
share of every class, and appending rows moves no earlier one.
"""

import numpy as np

KEPT = 2  # the first rows of a class, which are never held out


def scrambled(bits: np.ndarray) -> np.ndarray:
    """SplitMix64: whole numbers that look random, and are the same on every machine."""
    z = bits.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(z ^ (z >> np.uint64(31)))


def lots(*keys: int | np.ndarray) -> np.ndarray:
    """A number from 0 to 1 for each combination of the keys."""
    state = np.zeros(1, np.uint64)
    for key in keys:
        state = scrambled(state ^ np.asarray(key).astype(np.uint64))
    return (state >> np.uint64(11)) / 2.0**53


def first_alike(values: np.ndarray) -> np.ndarray:
    """For each value, the position at which it first occurs."""
    _, first, codes = np.unique(values, return_index=True, return_inverse=True)
    return first[codes]


def _ranks(strata: np.ndarray) -> np.ndarray:
    """How many earlier rows each row's stratum has."""
    order = np.argsort(strata, kind="stable")
    ranks = np.empty(len(strata), np.int64)
    ranks[order] = np.arange(len(strata)) - np.searchsorted(strata[order], strata[order])
    return ranks


def hold_out(strata: np.ndarray, share: float, seed: int, purpose: int) -> np.ndarray:
    """True of one row in each run of 1 / `share` rows of a stratum."""
    ranks = _ranks(strata)
    if not share or ranks.max(initial=0) < KEPT:
        return np.zeros(len(strata), bool)
    run = np.floor(ranks * share + 1e-9)
    start, end = (np.ceil((at - 1e-9) / share) for at in (run, run + 1))
    start = np.maximum(start, KEPT)
    offset = np.floor(lots(seed, purpose, strata, run) * np.maximum(end - start, 0))
    # One row is held out as early as may be, so that even a small table has one.
    offset[(strata == strata[np.argmax(ranks == KEPT)]) & (start == KEPT)] = 0
    return np.asarray(ranks == start + offset)


def deal_folds(strata: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Each run of `folds` rows of a stratum has one row in every fold."""
    strata = np.where(np.arange(len(strata)) < folds, -1, strata)  # so that no fold is empty
    run, seat = np.divmod(_ranks(strata), folds)
    own = lots(seed, strata, run, seat)
    fold = np.zeros(len(strata), np.int64)
    for other in range(folds):
        fold += lots(seed, strata, run, other) < own
    return fold
