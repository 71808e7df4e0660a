"""Gaussian clouds, each point's class chosen by a fair coin."""

from typing import Annotated

import numpy as np
from pydantic import Field

from perceptlab.data.dataset import Dataset
from perceptlab.data.toys import scatter
from perceptlab.options import option
from perceptlab.options.toys import ToyOptions


class Options(ToyOptions):
    centers: list[Annotated[list[float], Field(min_length=2, max_length=2)]] = option(
        [[3.0, 3.0], [3.0, -2.0]], "The center of each class.", min_length=2
    )
    noise: float = option(1.0, "Standard deviation of each cloud.", ge=0)


def load(options: Options) -> Dataset:
    return scatter(lambda y, _: np.array(options.centers)[y], options, len(options.centers))
