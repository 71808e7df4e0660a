"""Muon: hidden weight matrices step equally far in every direction; the rest use Adam."""

import torch
from torch import Tensor

from perceptlab.optimizers import adam
from perceptlab.options import option
from perceptlab.options.adam import AdamOptions


class Options(AdamOptions):
    momentum: float = option(0.9, "Memory of the hidden matrices' mean gradient.", ge=0, lt=1)
    muon_steps: int = option(5, "Newton-Schulz iterations per step.", ge=1, le=10)


class Optimizer:
    def __init__(self, parameters: list[Tensor], options: Options) -> None:
        self.parameters, self.options = parameters, options
        matrices = [at for at, p in enumerate(parameters) if p.ndim > 1][:-1]  # not the output's
        self.means = {at: torch.zeros_like(parameters[at]) for at in matrices}
        self.others = [at for at in range(len(parameters)) if at not in self.means]
        self.adam = adam.Optimizer([parameters[at] for at in self.others], options)

    def step(self, gradients: list[Tensor], lr: float) -> None:
        self.adam.step([gradients[at] for at in self.others], lr)
        for at, mean in self.means.items():
            p, momentum = self.parameters[at], self.options.momentum
            mean.lerp_(gradients[at], 1 - momentum)
            ahead = gradients[at].lerp(mean, momentum).flatten(1)  # Nesterov's look-ahead
            ahead /= ahead.norm() + 1e-7
            direction = orthogonalize(ahead, self.options.muon_steps)
            size = 0.2 * max(direction.shape) ** 0.5  # as large as a typical step of Adam
            p.mul_(1 - lr * self.options.weight_decay)
            p.sub_(direction.float().reshape(p.shape), alpha=lr * size)


def orthogonalize(m: Tensor, steps: int) -> Tensor:
    """Push all singular values of m, which are at most 1, towards 1.

    The polynomial's coefficients are Keller Jordan's.
    """
    if m.shape[0] > m.shape[1]:
        return orthogonalize(m.T.contiguous(), steps).T
    for _ in range(steps):
        gram = m @ m.T
        m = 3.4445 * m + (2.0315 * gram @ gram - 4.775 * gram) @ m
    return m
