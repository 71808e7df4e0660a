"""A multilayer perceptron from bare tensors, with backpropagation written out.

    forward:    z = x w^T + b,   a = f(z),   and a is the next layer's x
    backward:   dw = dz^T x,   db = sum(dz),   da = dz w,   and the layer below has dz = da f'(z)

Each d is the gradient of the batch's mean loss with respect to what follows it.
"""

import torch
from torch import Tensor

from perceptlab.options.runs import LayerOptions
from perceptlab.training.descent import GradientModel
from perceptlab.training.model import Task
from perceptlab.training.networks import Layers, Weight

Options = LayerOptions


class MLP(Layers):
    def forward(self, x: Tensor) -> Tensor:
        self.x, self.hidden = [x], []  # what the backward pass will need
        for w, b in zip(self.w[:-1], self.b[:-1], strict=True):
            z = x @ w.T + b  # [examples, units]
            a = self.f(z)
            mask = self.dropout(a)
            x = a if mask is None else a * mask
            self.hidden.append((z, a, mask))
            self.x.append(x)
        return x @ self.w[-1].T + self.b[-1]  # the scores: [examples, classes]

    def step(self, x: Tensor, y: Tensor, weight: Weight) -> Tensor:
        scores = self.forward(x)
        # The run's `loss`. Cross-entropy is -sum(y log softmax(z)), with gradient softmax(z) - y.
        dz = weight / len(x) * self.loss_gradient(scores, y)
        gradients: list[Tensor] = []
        for k in reversed(range(len(self.w))):
            dw = dz.T @ self.x[k]
            db = dz.sum(0)
            gradients = [dw, db, *gradients]
            if k > 0:
                z, a, mask = self.hidden[k - 1]
                da = dz @ self.w[k]
                dz = self.back_through_f(da if mask is None else da * mask, z, a)
        self.update(gradients)  # the run's `optimizer`. Plain SGD is w -= lr * dw.
        return scores

    def dropout(self, a: Tensor) -> Tensor | None:
        """In training, 0 for each silenced unit, and for the rest what keeps the mean as it was."""
        keep = 1 - self.options.dropout
        return torch.empty_like(a).bernoulli_(keep) / keep if self.training and keep < 1 else None


def build(options: Options, task: Task) -> GradientModel:
    return GradientModel(MLP(options, task), options, task)
