"""The sigmoid perceptron: one linear unit, squashed into the probability of class 1.

    z = w.x + b        p = sigmoid(z)        loss = -y log p - (1 - y) log(1 - p)

Labels y are 0 or 1. With more than two classes, each gets a unit of its own against the rest.
"""

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from perceptlab.options.runs import DescentOptions
from perceptlab.training.descent import GradientModel
from perceptlab.training.model import Task
from perceptlab.training.networks import Unit, Weight

Options = DescentOptions


def sigmoid(z: Tensor) -> Tensor:
    return 1 / (1 + torch.exp(-z))


class SigmoidUnit(Unit):
    def forward(self, x: Tensor) -> Tensor:
        return x @ self.w.T + self.b  # [examples, units]

    def loss(self, z: Tensor, y: Tensor) -> Tensor:
        log_p, log_1_minus_p = logsigmoid(z), logsigmoid(-z)  # finite, even where p rounds to 0
        return (-y * log_p - (1 - y) * log_1_minus_p).sum(1)

    def step(self, x: Tensor, y: Tensor, weight: Weight) -> Tensor:
        z = self.forward(x)
        p = sigmoid(z)
        dz = weight * (p - y) / len(x)  # the gradient of the mean loss with respect to z
        dw = dz.T @ x
        db = dz.sum(0)
        dw, db = self.steer(dw, db)  # plain SGD leaves them as they are; Adam rescales them
        self.w -= self.lr * dw
        self.b -= self.lr * db
        return z

    def probabilities(self, z: Tensor) -> Tensor:
        p = sigmoid(z)
        if p.shape[1] == 1:
            return torch.cat([1 - p, p], dim=1)
        return (p + 1e-30) / (p + 1e-30).sum(1, keepdim=True)


def build(options: Options, task: Task) -> GradientModel:
    bound = task.inputs**-0.5  # as nn.Linear starts
    w = task.rng.uniform(-bound, bound, (task.units, task.inputs))
    b = task.rng.uniform(-bound, bound, task.units)
    return GradientModel(SigmoidUnit(w, b, options, task), options, task)
