"""`nn` layers that compute as torch's do, through the fast kernels and the seed's generator."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from perceptlab.training.kernels import dropout_mask, input_gradient, linear, parameter_gradients
from perceptlab.training.model import Task


class Linear(nn.Linear):
    def __init__(self, w: Tensor, b: Tensor) -> None:
        super().__init__(w.shape[1], w.shape[0])
        self.weight, self.bias = nn.Parameter(w), nn.Parameter(b)

    def reset_parameters(self) -> None:
        """The first weights are given, so none are drawn."""

    def forward(self, x: Tensor) -> Tensor:
        compute = _Product.apply if torch.is_grad_enabled() else linear
        return compute(x, self.weight, self.bias)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, w: Tensor, b: Tensor) -> Tensor:
        ctx.save_for_backward(x, w)
        return linear(x, w, b)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, w = ctx.saved_tensors
        dx = input_gradient(gradient, w) if ctx.needs_input_grad[0] else None
        return dx, *parameter_gradients(gradient, x)


class Dropout(nn.Dropout):
    def __init__(self, chance: float, rng: np.random.Generator) -> None:
        super().__init__(chance)
        self.rng = rng

    def forward(self, x: Tensor) -> Tensor:
        return x * dropout_mask(x, self.p, self.rng) if self.training else x


def activation(options: Any, task: Task) -> nn.Module:
    """The run's activation as a layer: torch's own if the plugin names one."""
    plugin = task.plugins["activation"]

    class Activation(nn.Module):
        def forward(self, z: Tensor) -> Any:
            return plugin.forward(z, options)

    return getattr(plugin, "module", Activation)()
