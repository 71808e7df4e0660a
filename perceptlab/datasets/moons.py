"""Two interlocking half circles."""

import numpy as np

from perceptlab.data.dataset import Dataset
from perceptlab.data.toys import polar, scatter
from perceptlab.options.toys import ToyOptions

Options = ToyOptions


def load(options: Options) -> Dataset:
    def arcs(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        upper = polar(1.0, rng.uniform(0, np.pi, len(y)))
        return np.where(y[:, None] == 0, upper, np.array([1, 0.5]) - upper)

    return scatter(arcs, options)
