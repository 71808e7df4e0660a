"""A multilayer perceptron from bare tensors, with backpropagation written out.

    forward:    z = x w^T + b,   a = f(z),   and a is the next layer's x
    backward:   dw = dz^T x,   db = sum(dz),   dx = dz w,   and the layer below has dz = dx f'(z)

Each d is the gradient of the loss with respect to what follows it.
"""

import torch
from torch import Tensor

from perceptlab.options import LayerOptions
from perceptlab.training.descent import GradientModel
from perceptlab.training.kernels import dropout_mask, input_gradient, linear, parameter_gradients
from perceptlab.training.model import Task
from perceptlab.training.networks import Network, starting_layers

Options = LayerOptions


class MLP(Network):
    def __init__(self, options: Options, task: Task) -> None:
        super().__init__([p for layer in starting_layers(options, task) for p in layer])
        self.options, self.rng, self.f = options, task.rng, task.plugins["activation"]

    def forward(self, x: Tensor, training: bool) -> Tensor:
        self.hidden = []  # what the backward pass needs from each hidden layer
        x = x.flatten(1)  # [examples, inputs]
        for w, b in zip(self.parameters[:-2:2], self.parameters[1:-2:2], strict=True):
            z = linear(x, w, b)  # [examples, units]
            a = self.f.forward(z, self.options)
            drop = training and self.options.dropout
            mask = dropout_mask(a, self.options.dropout, self.rng) if drop else None
            self.hidden.append((x, w, z, a, mask))
            x = a if mask is None else a * mask
        self.x = x
        return linear(x, *self.parameters[-2:])  # [examples, classes]

    def backward(self, gradient: Tensor) -> list[Tensor]:
        dz, above = gradient, self.parameters[-2]
        gradients = parameter_gradients(dz, self.x)  # dw, db of the output layer
        for x, w, z, a, mask in reversed(self.hidden):
            da = input_gradient(dz, above)
            dz = self._through_activation(da if mask is None else da.mul_(mask), z, a)
            gradients = parameter_gradients(dz, x) + gradients
            above = w
        return gradients

    def _through_activation(self, da: Tensor, z: Tensor, a: Tensor) -> Tensor:
        """da f'(z). Autograd stands in for a plugin that does not give its derivative."""
        if hasattr(self.f, "backward"):
            return self.f.backward(da, z, a, self.options)
        z = z.detach().requires_grad_()
        return torch.autograd.grad(self.f.forward(z, self.options), z, da)[0]


def build(options: Options, task: Task) -> GradientModel:
    return GradientModel(MLP(options, task), options, task)
