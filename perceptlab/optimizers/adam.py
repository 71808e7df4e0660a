"""Adam: each weight's step is its mean gradient over its root-mean-square gradient."""

import torch
from torch import Tensor

from perceptlab.options.adam import AdamOptions

EPSILON = 1e-8

Options = AdamOptions


class Optimizer:
    def __init__(self, parameters: list[Tensor], options: Options) -> None:
        self.options, self.steps = options, 0
        self.state = [(p, torch.zeros_like(p), torch.zeros_like(p)) for p in parameters]

    def step(self, gradients: list[Tensor], lr: float) -> None:
        self.steps += 1
        beta1, beta2 = self.options.beta1, self.options.beta2
        # Both averages start at zero, so early on they are too small by these factors.
        mean_bias, root_bias = 1 - beta1**self.steps, (1 - beta2**self.steps) ** 0.5
        for (p, mean, square), gradient in zip(self.state, gradients, strict=True):
            mean.lerp_(gradient, 1 - beta1)
            square.lerp_(gradient * gradient, 1 - beta2)
            if self.options.weight_decay:
                p.mul_(1 - lr * self.options.weight_decay)
            root = square.sqrt().add_(EPSILON * root_bias)
            p.addcdiv_(mean, root, value=-lr * root_bias / mean_bias)


def torch_optimizer(parameters: list[Tensor], options: Options) -> torch.optim.Optimizer:
    betas = options.beta1, options.beta2
    return torch.optim.AdamW(parameters, betas=betas, weight_decay=options.weight_decay, fused=True)
