"""Exclusive or: four clouds on the corners of a square, opposite corners sharing a class."""

import numpy as np

from perceptlab.data.dataset import Dataset
from perceptlab.data.toys import scatter
from perceptlab.options.toys import ToyOptions

Options = ToyOptions


def load(options: Options) -> Dataset:
    def corners(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        first = rng.integers(2, size=len(y))
        return np.stack([first, first ^ y], axis=1)

    return scatter(corners, options)
