"""Stratified splits that keep groups of rows together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from perceptlab.data.dataset import Dataset
from perceptlab.errors import LabError


def assign(
    y: np.ndarray, shares: Sequence[float], seed: int, groups: np.ndarray | None = None
) -> np.ndarray:
    """Each row's part: 0 for training, and i + 1 for the part that holds `shares[i]` of the rows.

    Rows with the same number in `groups` stay together. Each class is divided in the same
    proportions, and reaches every part if it has enough groups.
    """
    _, first, group, sizes = np.unique(
        np.arange(len(y)) if groups is None else groups,
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    # A group that mixes classes is filed under its rarest, which has the fewest groups to spare.
    by_rarity = np.lexsort((y, np.bincount(y)[y], group))
    group_class = y[by_rarity[np.cumsum(sizes) - sizes]]
    shuffled = np.argsort(np.random.default_rng(seed).random(len(y))[first])
    part = np.zeros(len(sizes), np.int8)
    for label in np.unique(group_class):
        left = shuffled[group_class[shuffled] == label]
        total = sizes[left].sum()
        for number, share in enumerate(shares, 1):
            if share and len(left) > 1:
                middles = np.cumsum(sizes[left]) - sizes[left] / 2
                spare = len(left) - 1 - np.count_nonzero(shares[number:])
                count = max(1, min(int(np.searchsorted(middles, share * total)), spare))
                part[left[:count]], left = number, left[count:]
    return np.asarray(part[group])


def hold_out(data: Dataset, share: float, seed: int) -> Dataset:
    """Move a share of the training examples to validation, unless there is such a split already."""
    if not share or data.validation is not None:
        return data
    held = assign(data.train.y, [share], seed) == 1
    if not held.any():
        raise LabError("too few examples to hold any out. Set `epochs`, and `validation: 0`.")
    return replace(data, train=data.train.take(~held), validation=data.train.take(held))
