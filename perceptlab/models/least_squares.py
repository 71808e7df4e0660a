"""The least-squares unit: fit w.x + b to labels of +1 and -1, then predict by its sign.

    z = w.x + b        error = z - y        loss = error^2

With more than two classes, each gets a unit of its own against the rest. If the target is a
number, y is that number and z the prediction: regression is this lesson without the sign.
"""

import numpy as np
from torch import Tensor

from perceptlab.options.runs import DescentOptions
from perceptlab.training.descent import GradientModel
from perceptlab.training.model import Task
from perceptlab.training.networks import Unit, Weight


class Options(DescentOptions):
    def is_random(self) -> bool:
        """The weights start at zero, so only the batches are left to chance."""
        return self.batch_size != "all" or bool(self.shift or self.flip or self.erase)


class LeastSquares(Unit):
    wrong_target = -1.0

    def forward(self, x: Tensor) -> Tensor:
        return x @ self.w.T + self.b  # [examples, units]

    def loss(self, z: Tensor, y: Tensor) -> Tensor:
        return ((z - y) ** 2).sum(1)

    def step(self, x: Tensor, y: Tensor, weight: Weight) -> Tensor:
        z = self.forward(x)
        error = z - y
        dz = 2 * weight / len(x) * error  # the gradient of the mean loss with respect to z
        dw = dz.T @ x
        db = dz.sum(0)
        dw, db = self.steer(dw, db)  # plain SGD leaves them as they are; Adam rescales them
        self.w -= self.lr * dw
        self.b -= self.lr * db
        return z


def build(options: Options, task: Task) -> GradientModel:
    w, b = np.zeros((task.units, task.inputs)), np.zeros(task.units)
    return GradientModel(LeastSquares(w, b, options, task), options, task)
