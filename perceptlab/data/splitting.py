"""Which training examples are held out: a validation share, or each fold in turn."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from perceptlab.data.dataset import Dataset
from perceptlab.errors import LabError


class Fold(NamedTuple):
    """One member's rows of the training split."""

    train: np.ndarray | slice
    held: np.ndarray
    votes: bool  # whether the member is part of the final model


def folds_of(data: Dataset) -> list[Fold]:
    """In time, each block is predicted from those before it, and the model learns from all."""
    everything = Fold(slice(None), np.empty(0, int), votes=True)
    if not data.folds:
        return [everything]
    fold = data.origins["train"].fold
    blocks = np.unique(fold)
    if data.is_in_time:
        pasts = [Fold(np.flatnonzero(fold < k), np.flatnonzero(fold == k), False) for k in blocks]
        return [*pasts[1:], everything]
    return [Fold(np.flatnonzero(fold != k), np.flatnonzero(fold == k), True) for k in blocks]


def held_share(y: np.ndarray, share: float, seed: int) -> np.ndarray:
    """Whether each example is held out: that share of each class, but never all of it."""
    held = np.zeros(len(y), bool)
    shuffled = np.argsort(np.random.default_rng(seed).random(len(y)))
    for label in np.unique(y):
        rows = shuffled[y[shuffled] == label]
        count = max(1, int(np.ceil(share * len(rows) - 0.5)))
        held[rows[: min(count, len(rows) - 1)]] = True
    return held


def hold_out(data: Dataset, share: float, seed: int) -> Dataset:
    """Move a share of the training examples to validation, unless some are held out already."""
    if not share or data.folds or data.validation is not None:
        return data
    held = held_share(data.train.y if data.classes else 0 * data.train.y, share, seed)
    if not held.any():
        raise LabError("too few examples to hold any out. Set `epochs`, and `validation: 0`.")
    return replace(data, train=data.train.take(~held), validation=data.train.take(held))
