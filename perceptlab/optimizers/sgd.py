"""Stochastic gradient descent, with optional momentum and weight decay."""

import torch
from torch import Tensor

from perceptlab.options import PluginOptions, option


class Options(PluginOptions):
    momentum: float = option(0.0, "Share of the last step that carries over.", ge=0, lt=1)
    weight_decay: float = option(0.0, "Pull of the weights towards zero.", ge=0)


class Optimizer:
    def __init__(self, parameters: list[Tensor], options: Options) -> None:
        self.parameters, self.options = parameters, options
        self.velocities = [torch.zeros_like(p) for p in parameters]
        self.is_plain = not (options.momentum or options.weight_decay)  # the step is the gradient

    def step(self, gradients: list[Tensor], lr: float) -> None:
        for p, gradient, velocity in zip(self.parameters, gradients, self.velocities, strict=True):
            if self.options.weight_decay:
                gradient = gradient.add(p, alpha=self.options.weight_decay)
            if self.options.momentum:
                gradient = velocity.mul_(self.options.momentum).add_(gradient)
            p.sub_(gradient, alpha=lr)


def torch_optimizer(parameters: list[Tensor], options: Options) -> torch.optim.Optimizer:
    return torch.optim.SGD(parameters, momentum=options.momentum, weight_decay=options.weight_decay)
