"""Rosenblatt's rule: what counts as a mistake, and how one is corrected.

Weights are [units, inputs + 1], with each unit's bias last. Numba compiles these loops, which
visit one example at a time and so cannot be written as operations on whole arrays.
"""

from pathlib import Path
from typing import TypeVar

import numba
import numpy as np

from perceptlab.layout import user_cache
from perceptlab.storage import digest

RIGHT = -1
Function = TypeVar("Function")

# Numba notices edits only to a function's own file. The models inline the functions below, so
# compiled code is filed under this file's content.
numba.config.CACHE_DIR = str(user_cache() / "numba" / digest(Path(__file__).read_bytes()))


def compiled(function: Function) -> Function:
    """Sums may be reordered, which lets them use vector instructions."""
    return numba.njit(cache=True, fastmath={"reassoc", "contract"})(function)


@compiled
def rival(scores: np.ndarray, label: int) -> int:
    """The class that an example is mistaken for, or RIGHT. A margin of zero is a mistake."""
    if len(scores) == 1:  # two classes: the sign of the one score decides
        return 1 - label if (2 * label - 1) * scores[0] <= 0 else RIGHT
    best = 1 if label == 0 else 0
    for other in range(len(scores)):
        if other != label and scores[other] > scores[best]:
            best = other
    return best if scores[best] >= scores[label] else RIGHT


@compiled
def pull(unit: int, units: int, label: int, wrong: int) -> int:
    """+1 if a mistake draws this unit towards the example, -1 if away, else 0."""
    owner = 1 if units == 1 else unit  # a single unit speaks for class 1
    return 1 if owner == label else -1 if owner == wrong else 0


@compiled
def correct(w: np.ndarray, example: np.ndarray, label: int, wrong: int, lr: float) -> None:
    """w += lr y x and b += lr y, where y is +1 for the true class and -1 for its rival."""
    for unit in range(len(w)):
        step = lr * pull(unit, len(w), label, wrong)
        if step != 0:
            for j in range(len(example)):
                w[unit, j] += step * example[j]
            w[unit, -1] += step


@compiled
def weigh(w: np.ndarray, example: np.ndarray, scores: np.ndarray) -> None:
    """scores = w x + b."""
    for unit in range(len(w)):
        total = 0.0
        for j in range(len(example)):
            total += w[unit, j] * example[j]
        scores[unit] = total + w[unit, -1]


@compiled
def replay(
    w: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    rows: np.ndarray,
    rivals: np.ndarray,
    rates: np.ndarray,
) -> None:
    """Make a list of corrections, each at its own rate."""
    for at in range(len(rows)):
        correct(w, x[rows[at]], y[rows[at]], rivals[at], rates[at])
