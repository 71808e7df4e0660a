"""What the gradient loop asks of a network, and the bookkeeping that the lessons are spared."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from perceptlab.errors import BrokenPlugin
from perceptlab.options.runs import DescentOptions, GradientOptions, LayerOptions
from perceptlab.training.arithmetic import find_device
from perceptlab.training.model import Task

Weight = Tensor | float  # how much each example counts: [examples, 1], or 1 for all


class Network(ABC):
    """Inputs x are [examples, inputs]. Scores z and targets y are [examples, outputs]."""

    flat = True  # else x keeps the shape of an example
    smallest_batch = 1
    wrong_target = 0.0  # of every output but the right class's, whose target is 1

    def __init__(self, options: DescentOptions, task: Task) -> None:
        self.options, self.plugins = options, task.plugins
        self.training, self.lr = False, 0.0
        self.gradients: list[Tensor] = []
        if isinstance(options, GradientOptions):
            self.wrong_target = getattr(task.plugins["loss"], "WRONG_TARGET", 0.0)

    @abstractmethod
    def forward(self, x: Tensor) -> Tensor:
        """The scores."""

    @abstractmethod
    def step(self, x: Tensor, y: Tensor, weight: Weight) -> Tensor:
        """Learn from one batch, and return the scores that it had before."""

    @property
    @abstractmethod
    def parameters(self) -> list[Tensor]:
        """w, b, w, b, ..."""

    def set_training(self, training: bool) -> None:
        self.training = training

    def set_rate(self, lr: float) -> None:
        self.lr = lr

    def last_gradients(self) -> list[Tensor]:
        """Those of the last step, in the order of `parameters`."""
        return self.gradients

    def state(self) -> dict[str, Tensor]:
        """Everything that is saved, by name."""
        return {f"{'wb'[at % 2]}{at // 2 + 1}": p for at, p in enumerate(self.parameters)}

    @property
    def is_linear(self) -> bool:
        return len(self.parameters) == 2

    def last_hidden(self, x: Tensor) -> Tensor | None:
        """What the output layer is given, if there is a layer before it."""
        return None

    # Unless a network has a loss of its own, these three are the loss plugin's.

    def loss(self, z: Tensor, y: Tensor) -> Tensor:
        """[examples]."""
        plugin = self.plugins["loss"]
        losses = plugin.value(z.float(), y, self.options)
        if losses.shape != z.shape[:1]:
            raise BrokenPlugin(f"{plugin.__file__}: `value` must give one loss per example.")
        return losses

    def loss_gradient(self, z: Tensor, y: Tensor) -> Tensor:
        """Of each example's loss, with respect to its scores."""
        if hasattr(self.plugins["loss"], "gradient"):
            return self.plugins["loss"].gradient(z.float(), y, self.options)
        z = z.detach().float().requires_grad_()
        return torch.autograd.grad(self.loss(z, y).sum(), z)[0]

    def probabilities(self, z: Tensor) -> Tensor | None:
        """[examples, classes]."""
        convert = getattr(self.plugins["loss"], "probabilities", None)
        return convert(z) if convert else None


class Unit(Network):
    """One layer of linear units, w [units, inputs] and b [units], that makes its own update."""

    def __init__(self, w: np.ndarray, b: np.ndarray, options: DescentOptions, task: Task) -> None:
        super().__init__(options, task)
        self.w, self.b = (_as_parameter(values, options) for values in (w, b))
        self._trial = [self.w.clone(), self.b.clone()]
        self._optimizer = task.plugins["optimizer"].Optimizer(self._trial, options)

    @property
    def parameters(self) -> list[Tensor]:
        return [self.w, self.b]

    def probabilities(self, z: Tensor) -> Tensor | None:
        return None

    def steer(self, *gradients: Tensor) -> list[Tensor]:
        """The direction that the run's optimizer makes of each gradient, found by a trial step."""
        self.gradients = [gradient.float() for gradient in gradients]
        if getattr(self._optimizer, "is_plain", False) or not self.lr:
            return self.gradients
        pairs = list(zip(self.parameters, self._trial, strict=True))
        for p, trial in pairs:
            trial.copy_(p)
        self._optimizer.step(self.gradients, self.lr)
        return [(p - trial) / self.lr for p, trial in pairs]


class Layers(Network):
    """Bare tensors for several layers: w[k] is [units, inputs], and b[k] is [units]."""

    options: LayerOptions

    def __init__(self, options: LayerOptions, task: Task) -> None:
        super().__init__(options, task)
        self.w, self.b = map(list, zip(*starting_layers(options, task), strict=True))
        self.x: list[Tensor] = []  # each layer's input in the last forward pass

    @property
    def parameters(self) -> list[Tensor]:
        return [p for layer in zip(self.w, self.b, strict=True) for p in layer]

    def f(self, z: Tensor) -> Tensor:
        return self.plugins["activation"].forward(z, self.options)

    def back_through_f(self, da: Tensor, z: Tensor, a: Tensor) -> Tensor:
        """da f'(z). Autograd stands in for a plugin that does not give its derivative."""
        if hasattr(self.plugins["activation"], "backward"):
            return self.plugins["activation"].backward(da.to(z.dtype), z, a, self.options)
        z = z.detach().requires_grad_()
        a = self.f(z)  # a step has no slope, and autograd does not follow it
        return torch.autograd.grad(a, z, da.to(a.dtype))[0] if a.requires_grad else 0 * da

    @cached_property
    def _optimizer(self) -> Any:
        return self.plugins["optimizer"].Optimizer(self.parameters, self.options)

    def update(self, gradients: list[Tensor]) -> None:
        self.gradients = [gradient.float() for gradient in gradients]
        self._optimizer.step(self.gradients, self.lr)

    def last_hidden(self, x: Tensor) -> Tensor | None:
        self.forward(x)
        return None if self.is_linear else self.x[-1]


def _as_parameter(values: np.ndarray, options: DescentOptions) -> Tensor:
    return torch.tensor(values, dtype=torch.float32, device=find_device(options.device))


def starting_layers(options: LayerOptions, task: Task) -> Iterator[tuple[Tensor, Tensor]]:
    """Each layer's first w [units, inputs] and b [units]. Both MLPs start from these."""
    for inputs, units in itertools.pairwise([task.inputs, *options.hidden, task.classes]):
        spread = inputs**-0.5 if options.weight_std is None else options.weight_std
        w = task.rng.standard_normal((units, inputs), np.float32) * spread
        b = task.rng.normal(0, options.bias_std, units)
        yield _as_parameter(w, options), _as_parameter(b, options)
