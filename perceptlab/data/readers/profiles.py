"""Finds whose row each is where no column says so: by traits that recur together.

Age, height and weight take thousands of combinations. If only 300 occur, each six times and with
alike targets, there are 300 people, and a model can recognize them.
"""

from collections.abc import Mapping

import numpy as np

from perceptlab.data.readers.examples import Reading
from perceptlab.data.readers.grouping import CATEGORY

SAMPLE, WIDEST, STARTS = 10_000, 100, 12  # rows; columns; columns to start a search from
RARITY = 5  # how many times as often as by chance the traits must agree
ALARM = 4  # standard errors, by which an individual's targets are more alike than its neighbours'


def find_profile(readings: Mapping[str, Reading], y: np.ndarray, numeric: bool) -> list[str] | None:
    """Columns in which the rows of one individual agree, and few others do."""
    names = [name for name, reading in readings.items() if not reading.useless][:WIDEST]
    variety = {name: len(np.unique(readings[name].values[:SAMPLE])) for name in names}
    kinds = np.array([_is_a_kind(readings[name]) for name in names], bool)
    varied = (name for name in names if 10 <= variety[name] <= 0.95 * min(len(y), SAMPLE))
    for start in sorted(varied, key=variety.__getitem__, reverse=True)[:STARTS]:
        rows = _sample(readings[start].values)
        x = np.column_stack([readings[name].values[rows] for name in names])
        if key := _traits(x, names.index(start), kinds, y[rows], numeric):
            return [names[at] for at in sorted(key)]
    return None


def _is_a_kind(reading: Reading) -> bool:
    return reading.column["kind"] != "number" or bool(CATEGORY.search(reading.column["name"]))


def _sample(values: np.ndarray) -> np.ndarray:
    """Shuffled rows. All those of a value are taken, so that an individual's stay together."""
    rng, rows = np.random.default_rng(0), np.flatnonzero(~np.isnan(values))
    if len(rows) > SAMPLE:
        rows = rows[values[rows] <= np.quantile(values[rows], SAMPLE / len(rows))]
    return rng.permutation(rows)[: 4 * SAMPLE]


def _traits(
    x: np.ndarray, start: int, kinds: np.ndarray, y: np.ndarray, numeric: bool
) -> list[int] | None:
    """Adds the columns that agree far more often among rows that agree in those so far."""
    if len(x) < 60:
        return None
    chance = (np.sum(x[1:] == x[:-1], 0) + 1) / len(x)
    key, rarity, codes = [start], 1.0, np.unique(x[:, start], return_inverse=True)[1]
    while True:
        order = np.argsort(codes, kind="stable")
        tied = np.flatnonzero(np.diff(codes[order]) == 0)
        if len(tied) < 0.3 * len(x):
            return None
        agreed = np.mean(x[order[tied]] == x[order[tied + 1]], 0)
        excess = agreed - chance
        telling = (excess > 5 * np.sqrt(chance / len(tied))) & (excess > 0.02 * (1 - chance))
        telling[key] = False
        if rarity >= 4 * RARITY or not telling.any():
            break
        best = int(np.argmax(telling * agreed / chance))
        if agreed[best] > 0.99 and (rarity >= RARITY or _is_sparse(x[:, start])):
            rarity = max(rarity, RARITY)  # it only confirms what the others have told
            break
        key, rarity = [*key, best], rarity * agreed[best] / chance[best]
        own = np.unique(x[:, best], return_inverse=True)[1]
        codes = np.unique(codes * len(x) + own, return_inverse=True)[1]

    sizes = np.bincount(codes)
    rare = rarity >= RARITY or (len(key) == 1 and _is_sparse(x[:, start]))
    many = len(sizes) >= max(30, len(x) / 50) and sizes.max() <= len(x) / 10
    if not (rare and many and np.mean(sizes > 1) >= 0.6):
        return None
    same = np.flatnonzero(agreed > 0.95)
    if len(same) == x.shape[1]:  # copies
        return None
    if any(len(np.unique(x[:, at])) > 0.9 * len(sizes) for at in same if kinds[at]):
        return None  # facts about each city, say, and cities are no individuals
    # Columns that change from row to row would hide how alike an individual's targets are.
    changing = np.delete(x, same, 1)
    rests = [_unexplained(target, changing)[order] for target in _as_numbers(y, numeric)]
    return key if _alike_where_tied(rests, tied) else None


def _alike_where_tied(rests: list[np.ndarray], tied: np.ndarray) -> bool:
    """Whether a row and the next are more alike at the `tied` places than at the others."""
    alike = np.sum([rest[1:] * rest[:-1] for rest in rests], 0)
    within, between = alike[tied], np.delete(alike, tied)
    error = np.sqrt(within.var() / len(within) + between.var() / len(between))
    return bool(within.mean() - between.mean() > ALARM * error)


def _as_numbers(y: np.ndarray, numeric: bool) -> list[np.ndarray]:
    """The targets' ranks; or whether they are of a class, for each of the commonest."""
    if numeric:
        return [np.searchsorted(np.sort(y), y)]
    classes, counts = np.unique(y, return_counts=True)
    return [y == one for one in classes[np.argsort(-counts, kind="stable")[:5]]]


def _unexplained(y: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The targets less a step function of each column."""
    rest, steps = y - y.mean(), np.clip(len(y) // 30, 2, 50)
    bins = [np.searchsorted(np.sort(column), column) * steps // len(y) for column in x.T]
    for own in bins * 2:  # the second pass settles columns that say the same thing
        rest = rest - np.bincount(own, rest)[own] / np.bincount(own)[own]
    return rest


def _is_sparse(values: np.ndarray) -> bool:
    """Whether most numbers that the column could hold are absent, so that few recur by chance."""
    steps = np.diff(np.unique(values))
    return bool(len(steps) and np.median(steps) > RARITY * steps.min())
