"""The rectifier, max(z, 0)."""

from torch import Tensor, nn

module = nn.ReLU


def forward(z: Tensor, options: object) -> Tensor:
    return z.clamp_min(0)


def backward(gradient: Tensor, z: Tensor, a: Tensor, options: object) -> Tensor:
    return a.sign().mul_(gradient)  # the slope is 1 where the unit is active, else 0
