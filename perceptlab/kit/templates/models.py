"""A small convolutional network."""

from torch import nn

from perceptlab.errors import LabError
from perceptlab.options import GradientOptions, option
from perceptlab.training.descent import GradientModel
from perceptlab.training.model import Task


class Options(GradientOptions):
    filters: int = option(16, "Filters in the convolution.", ge=1)


def build(options: Options, task: Task) -> GradientModel:
    if len(task.shape) != 3:
        raise LabError("this model needs images. Choose another `dataset`.")

    def network() -> nn.Module:  # called with torch seeded
        convolution = nn.Conv2d(task.shape[0], options.filters, 5, stride=2, padding=2)
        return nn.Sequential(convolution, nn.ReLU(), nn.Flatten(), nn.LazyLinear(task.classes))

    return GradientModel(network, options, task)
