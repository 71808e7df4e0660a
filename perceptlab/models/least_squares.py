"""The least-squares unit: fit w.x + b to labels of +1 and -1, then predict by its sign.

    loss = mean((w.x + b - y)^2)

With more than two classes, each gets a unit of its own against the rest.
"""

import torch

from perceptlab.options import GradientOptions
from perceptlab.training.descent import GradientModel
from perceptlab.training.losses import SQUARED_ERROR
from perceptlab.training.model import Task
from perceptlab.training.networks import Network


class Options(GradientOptions):
    def is_random(self) -> bool:
        """The weights start at zero, so only the batches are left to chance."""
        return self.batch_size != "all" or bool(self.shift or self.flip or self.erase)


def build(options: Options, task: Task) -> GradientModel:
    w, b = torch.zeros(task.units, task.inputs), torch.zeros(task.units)
    return GradientModel(Network([w, b]), options, task, SQUARED_ERROR)
