"""A small circle inside a large one."""

import numpy as np

from perceptlab.data.dataset import Dataset
from perceptlab.data.toys import polar, scatter
from perceptlab.options import option
from perceptlab.options.toys import ToyOptions


class Options(ToyOptions):
    inner: float = option(0.5, "Radius of class 1; class 0 has radius 1.", ge=0, lt=1)


def load(options: Options) -> Dataset:
    def rings(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return polar(np.where(y == 1, options.inner, 1.0), rng.uniform(0, 2 * np.pi, len(y)))

    return scatter(rings, options)
