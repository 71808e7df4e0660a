"""Networks made of `nn` layers: autograd finds their gradients, and `torch.optim` steps."""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from perceptlab.options.runs import DescentOptions
from perceptlab.training.model import Task
from perceptlab.training.networks import Network, Weight


class ModuleNetwork(Network):
    flat = False

    def __init__(self, module: nn.Module, options: DescentOptions, task: Task) -> None:
        super().__init__(options, task)
        self.module, self.two_classes = module.to(options.device), task.classes == 2
        if any("BatchNorm" in type(layer).__name__ for layer in module.modules()):
            self.smallest_batch = 2  # one example has no spread

    def forward(self, x: Tensor) -> Tensor:
        z = self.module(x)
        one_for_two = self.two_classes and z.shape[1:] == (1,)  # then it is class 1's lead
        return torch.cat([-z, z], 1) / 2 if one_for_two else z

    def step(self, x: Tensor, y: Tensor, weight: Weight) -> Tensor:
        z = self.forward(x)
        self.optimizer.zero_grad()
        z.backward(weight * self.loss_gradient(z.detach(), y) / len(x))
        self.optimizer.step()
        return z

    @cached_property
    def optimizer(self) -> Any:
        plugin = self.plugins["optimizer"]
        if hasattr(plugin, "torch_optimizer"):
            return plugin.torch_optimizer(self.parameters, self.options)
        return AsTorchOptimizer(plugin, self.parameters, self.options)

    def set_rate(self, lr: float) -> None:
        for group in self.optimizer.param_groups:
            group["lr"] = lr

    def set_training(self, training: bool) -> None:
        self.module.train(training)

    @property
    def parameters(self) -> list[Tensor]:
        return [p for p in self.module.parameters() if p.requires_grad]

    def last_gradients(self) -> list[Tensor]:
        return _gradients(self.parameters)

    def state(self) -> dict[str, Tensor]:
        return dict(self.module.state_dict())

    @property
    def is_linear(self) -> bool:
        layers = list(self.module) if type(self.module) is nn.Sequential else [self.module]
        return [type(layer) for layer in layers if type(layer) is not nn.Flatten] == [nn.Linear]

    def last_hidden(self, x: Tensor) -> Tensor | None:
        layers = self.module
        if type(layers) is nn.Sequential and isinstance(layers[-1], nn.Linear):
            return None if self.is_linear else layers[:-1](x)
        return None


class AsTorchOptimizer:
    """An optimizer plugin that has no `torch_optimizer`, behind torch's interface."""

    def __init__(self, plugin: Any, parameters: list[Tensor], options: DescentOptions) -> None:
        self.parameters, self.param_groups = parameters, [{"lr": 0.0}]
        self.inner = plugin.Optimizer([p.detach() for p in parameters], options)

    def zero_grad(self) -> None:
        for p in self.parameters:
            p.grad = None

    def step(self) -> None:
        self.inner.step(_gradients(self.parameters), self.param_groups[0]["lr"])


def _gradients(parameters: list[Tensor]) -> list[Tensor]:
    return [torch.zeros_like(p) if p.grad is None else p.grad for p in parameters]


def activation(options: DescentOptions, task: Task) -> nn.Module:
    """The run's activation as a layer: torch's own if the plugin names one."""
    plugin = task.plugins["activation"]

    class Activation(nn.Module):
        def forward(self, z: Tensor) -> Any:
            return plugin.forward(z, options)

    return getattr(plugin, "module", Activation)()
