"""The sigmoid perceptron: p(class 1) = sigmoid(w.x + b), trained on binary cross-entropy.

With more than two classes, each gets a unit of its own against the rest.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from perceptlab.options import GradientOptions, option
from perceptlab.training.descent import GradientModel
from perceptlab.training.losses import BINARY_CROSS_ENTROPY
from perceptlab.training.model import Epoch, Task
from perceptlab.training.networks import Network, as_parameter


class Options(GradientOptions):
    stop_loss: float | None = option(
        None, "Stop once the last batch's loss is at most this, and the next two hold too.", gt=0
    )
    stop_change: float = option(0.001, "The last two batch losses are this close.", ge=0)
    min_epochs: int = option(12, "At least this many epochs are done.", ge=1)


class SigmoidUnit(GradientModel):
    options: Options

    def fit(self, x: np.ndarray, y: np.ndarray) -> Iterator[Epoch]:
        for epoch in super().fit(x, y):
            losses = [self.mean_loss(*batch) for batch in self.recent]
            change = abs(losses[-1] - losses[0])
            settled = (
                self.options.stop_loss is not None
                and epoch.number >= self.options.min_epochs
                and losses[-1] <= self.options.stop_loss
                and len(losses) == 2
                and change <= self.options.stop_change
            )
            notes = {"batch_loss": losses[-1], "batch_change": change}
            yield replace(epoch, notes=notes, stop="loss settled" if settled else epoch.stop)


def build(options: Options, task: Task) -> SigmoidUnit:
    bound = task.inputs**-0.5  # as nn.Linear starts
    w = as_parameter(task.rng.uniform(-bound, bound, (task.units, task.inputs)))
    b = as_parameter(task.rng.uniform(-bound, bound, task.units))
    return SigmoidUnit(Network([w, b]), options, task, BINARY_CROSS_ENTROPY)
