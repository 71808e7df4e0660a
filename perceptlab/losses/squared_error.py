"""The squared distance between the scores and their targets, which for classes are +1 and -1."""

from torch import Tensor

WRONG_TARGET = -1.0


def value(z: Tensor, y: Tensor, options: object) -> Tensor:
    return ((z - y) ** 2).sum(1)


def gradient(z: Tensor, y: Tensor, options: object) -> Tensor:
    return 2 * (z - y)
