"""The hyperbolic tangent."""

from torch import Tensor, nn

module = nn.Tanh


def forward(z: Tensor, options: object) -> Tensor:
    return z.tanh()


def backward(gradient: Tensor, z: Tensor, a: Tensor, options: object) -> Tensor:
    return gradient * (1 - a * a)
