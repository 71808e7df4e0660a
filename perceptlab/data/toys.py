"""What the generated two-dimensional data sets share."""

from collections.abc import Callable

import numpy as np

from perceptlab.data.dataset import Dataset, Split
from perceptlab.options.toys import ToyOptions


def scatter(
    shape: Callable[[np.ndarray, np.random.Generator], np.ndarray],
    options: ToyOptions,
    classes: int = 2,
) -> Dataset:
    """Draw each point's class fairly, place it with `shape(labels, rng)`, and add noise."""

    def draw(count: int, stream: int) -> Split:
        # A stream for each split, so that more training points leave the test set as it was.
        rng = np.random.default_rng([options.seed, stream])
        y = rng.integers(classes, size=count)
        x = shape(y, rng) + rng.normal(0, options.noise, (count, 2))
        return Split(x.astype(np.float32), y)

    return Dataset(draw(options.train, 0), draw(options.test, 1), list(map(str, range(classes))))


def polar(radius: np.ndarray | float, angle: np.ndarray) -> np.ndarray:
    return np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=1)
