"""A few points written out in params.yaml, as in a textbook. They are also the test set."""

import numpy as np
from pydantic import model_validator

from perceptlab.data.dataset import Dataset, Split
from perceptlab.options import PluginOptions, option


class Options(PluginOptions):
    positive: list[list[float]] = option([[3.0, 3.0], [4.0, 3.0]], "Class +1.", min_length=1)
    negative: list[list[float]] = option([[1.0, 1.0]], "Class -1.", min_length=1)

    @model_validator(mode="after")
    def _same_length(self) -> Options:
        lengths = {len(point) for point in self.positive + self.negative}
        if len(lengths) > 1 or 0 in lengths:
            raise ValueError("every point needs the same number of coordinates")
        return self


def load(options: Options) -> Dataset:
    y = np.repeat([1, 0], [len(options.positive), len(options.negative)])
    points = Split(np.array(options.positive + options.negative), y)
    return Dataset(points, points, ["-1", "+1"])
