"""A chequerboard, whose squares alternate between two classes."""

import numpy as np

from perceptlab.data.dataset import Dataset, Split
from perceptlab.options import PluginOptions, option


class Options(PluginOptions):
    squares: int = option(3, "Squares along each side.", ge=2)
    seed: int = option(0, "Fixes the points.", ge=0)


def load(options: Options) -> Dataset:
    x = np.random.default_rng(options.seed).uniform(0, options.squares, (3000, 2))
    y = x.astype(int).sum(axis=1) % 2
    return Dataset(Split(x[:2000], y[:2000]), Split(x[2000:], y[2000:]), ["dark", "light"])
