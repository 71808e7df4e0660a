"""Two Gaussian clouds of equal size, labelled -1 and +1, that overlap a little."""

import numpy as np
from pydantic import model_validator

from perceptlab.data.dataset import Dataset, Split
from perceptlab.options import PluginOptions, option
from perceptlab.options.declaring import Seed
from perceptlab.options.toys import MAX_POINTS


class Options(PluginOptions):
    positive: list[float] = option([6.0, 3.0], "Center of class +1.", min_length=2, max_length=2)
    negative: list[float] = option([3.0, 6.0], "Center of class -1.", min_length=2, max_length=2)
    noise: float = option(1.0, "Standard deviation of each cloud.", ge=0)
    per_class: int = option(100, "Points in each class.", ge=1, le=MAX_POINTS)
    train: int = option(150, "Training points; the rest are for testing.", ge=1)
    seed: Seed = option(0, "Fixes the points.")

    @model_validator(mode="after")
    def _leave_a_test_set(self) -> Options:
        if self.train >= 2 * self.per_class:
            raise ValueError("`train` must be less than twice `per_class`, to leave a test set")
        return self


def load(options: Options) -> Dataset:
    # The lesson's known answers belong to this generator and this order of draws.
    rng = np.random.RandomState(options.seed)
    clouds = [
        np.stack([rng.normal(mean, options.noise, options.per_class) for mean in center], axis=1)
        for center in (options.positive, options.negative)
    ]
    points = Split(np.vstack(clouds), np.repeat([1, 0], options.per_class))
    order = rng.permutation(len(points.y))
    train, test = np.split(order, [options.train])
    return Dataset(points.take(train), points.take(test), ["-1", "+1"])
