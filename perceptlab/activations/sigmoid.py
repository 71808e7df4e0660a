"""The logistic function, 1 / (1 + exp(-z))."""

from torch import Tensor, nn

module = nn.Sigmoid


def forward(z: Tensor, options: object) -> Tensor:
    return z.sigmoid()


def backward(gradient: Tensor, z: Tensor, a: Tensor, options: object) -> Tensor:
    return gradient * a * (1 - a)
