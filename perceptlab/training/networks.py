"""What the gradient loop needs from a network, and the two general ways to provide it."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from perceptlab.options import LayerOptions
from perceptlab.training.kernels import linear, parameter_gradients
from perceptlab.training.model import Task

Step = Callable[[list[Tensor], float], None]  # (gradients, learning rate)


class Network:
    """Tensors with a hand-written backward pass. By itself, one layer of linear units."""

    def __init__(self, parameters: list[Tensor]) -> None:
        self.parameters = parameters  # w, b, w, b, ...
        self.is_linear = len(parameters) == 2

    def forward(self, x: Tensor, training: bool) -> Tensor:
        """[examples, *shape] -> scores [examples, outputs]."""
        self.x = x.flatten(1)
        return linear(self.x, *self.parameters)

    def backward(self, gradient: Tensor) -> list[Tensor]:
        """From the loss's gradient at the last scores to its gradient at each parameter."""
        return parameter_gradients(gradient, self.x)

    def state(self) -> dict[str, Tensor]:
        return {f"{'wb'[at % 2]}{at // 2 + 1}": p for at, p in enumerate(self.parameters)}

    def to(self, device: torch.device) -> None:
        self.parameters = [p.to(device) for p in self.parameters]

    def optimizer(self, plugin: Any, options: Any) -> Step:
        return plugin.Optimizer([p.detach() for p in self.parameters], options).step


class Autograd(Network):
    """Any `nn.Module`: torch works out the backward pass, and `torch.optim` makes the steps."""

    def __init__(self, module: nn.Module, is_linear: bool = False) -> None:
        self.module, self.is_linear = module, is_linear
        self.to(torch.device("cpu"))

    def forward(self, x: Tensor, training: bool) -> Tensor:
        if self.module.training != training:
            self.module.train(training)
        mixed = x.dtype == torch.bfloat16
        with (
            torch.set_grad_enabled(training),
            torch.autocast(x.device.type, x.dtype if mixed else None, mixed),
        ):
            self.scores: Tensor = self.module(x)
        return self.scores.detach()

    def backward(self, gradient: Tensor) -> list[Tensor]:
        found = torch.autograd.grad(self.scores, self.parameters, gradient, materialize_grads=True)
        return list(found)

    def state(self) -> dict[str, Tensor]:
        return dict(self.module.state_dict())

    def to(self, device: torch.device) -> None:
        self.parameters = [p for p in self.module.to(device).parameters() if p.requires_grad]

    def optimizer(self, plugin: Any, options: Any) -> Step:
        if not hasattr(plugin, "torch_optimizer"):
            return super().optimizer(plugin, options)
        optimizer = plugin.torch_optimizer(self.parameters, options)

        def step(gradients: list[Tensor], lr: float) -> None:
            for p, gradient in zip(self.parameters, gradients, strict=True):
                p.grad = gradient.contiguous()
            for group in optimizer.param_groups:
                group["lr"] = lr
            optimizer.step()

        return step


def as_parameter(values: np.ndarray) -> Tensor:
    return torch.tensor(values, dtype=torch.float32)


def starting_layers(options: LayerOptions, task: Task) -> Iterator[tuple[Tensor, Tensor]]:
    """Each layer's first w [units, inputs] and b [units]. Both MLPs start from these."""
    for inputs, units in itertools.pairwise([task.inputs, *options.hidden, task.classes]):
        spread = inputs**-0.5 if options.weight_std is None else options.weight_std
        w = task.rng.standard_normal((units, inputs), np.float32) * spread
        yield as_parameter(w), as_parameter(task.rng.normal(0, options.bias_std, units))
