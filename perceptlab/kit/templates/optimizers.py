"""Steps of one size, in the direction of the mean gradient's sign."""

import torch

from perceptlab.options import PluginOptions, option


class Options(PluginOptions):
    memory: float = option(0.9, "Share of the mean gradient that carries over.", ge=0, lt=1)


class Optimizer:
    def __init__(self, parameters: list[torch.Tensor], options: Options) -> None:
        self.parameters, self.options = parameters, options
        self.means = [torch.zeros_like(p) for p in parameters]

    def step(self, gradients: list[torch.Tensor], lr: float) -> None:
        for p, mean, gradient in zip(self.parameters, self.means, gradients, strict=True):
            p -= lr * mean.lerp_(gradient, 1 - self.options.memory).sign()
