"""Cross-entropy: minus the logarithm of the probability that softmax gives the right class."""

from torch import Tensor

# Scores z and targets y are [examples, classes]. Torch is fastest along the last axis, so softmax
# is taken with the long axis there.


def probabilities(z: Tensor) -> Tensor:
    return z.T.softmax(0).T


def value(z: Tensor, y: Tensor, options: object) -> Tensor:
    return -(y * z.T.log_softmax(0).T).sum(1)


def gradient(z: Tensor, y: Tensor, options: object) -> Tensor:
    return probabilities(z) - y
