"""Spiral arms that wind around each other, one per class."""

import numpy as np

from perceptlab.data.dataset import Dataset
from perceptlab.data.toys import polar, scatter
from perceptlab.options import option
from perceptlab.options.toys import ToyOptions


class Options(ToyOptions):
    arms: int = option(2, "Number of classes.", ge=2, le=10)
    turns: float = option(1.5, "How many times an arm goes round.", gt=0)
    noise: float = option(0.03, "Standard deviation of the noise on each coordinate.", ge=0)


def load(options: Options) -> Dataset:
    def arms(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        radius = np.sqrt(
            rng.uniform(0.01, 1, len(y))
        )  # the root spreads points evenly along an arm
        return polar(radius, 2 * np.pi * (options.turns * radius + y / options.arms))

    return scatter(arms, options, options.arms)
