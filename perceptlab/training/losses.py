"""Losses, each with its gradient. Scores and targets are [examples, outputs]."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from perceptlab.training.kernels import log_softmax, softmax


@dataclass(frozen=True)
class Loss:
    value: Callable[[Tensor, Tensor], Tensor]  # (scores, targets) -> one loss per example
    gradient: Callable[[Tensor, Tensor], Tensor]  # of that loss, with respect to the scores
    probabilities: Callable[[Tensor], Tensor] | None = None
    wrong_target: float = 0.0  # the right class has target 1


def _sigmoid_probabilities(scores: Tensor) -> Tensor:
    if scores.shape[1] == 1:
        return torch.cat([-scores, scores], dim=1).sigmoid()
    return softmax(torch.nn.functional.logsigmoid(scores))  # one against the rest, summing to 1


CROSS_ENTROPY = Loss(
    value=lambda scores, targets: -(targets * log_softmax(scores)).sum(1),
    gradient=lambda scores, targets: softmax(scores) - targets,
    probabilities=softmax,
)

# -t log(p) - (1 - t) log(1 - p) for p = sigmoid(score), in a form that cannot overflow.
BINARY_CROSS_ENTROPY = Loss(
    value=lambda scores, targets: (torch.nn.functional.softplus(scores) - targets * scores).sum(1),
    gradient=lambda scores, targets: scores.sigmoid() - targets,
    probabilities=_sigmoid_probabilities,
)

SQUARED_ERROR = Loss(
    value=lambda scores, targets: (scores - targets).square().sum(1),
    gradient=lambda scores, targets: 2 * (scores - targets),
    wrong_target=-1.0,
)


def class_targets(loss: Loss, classes: int, outputs: int, smoothing: float = 0.0) -> Tensor:
    """[classes, outputs]: what the outputs should be for each class."""
    one_hot = torch.eye(classes) * (1 - smoothing) + smoothing / classes
    return (loss.wrong_target + (1 - loss.wrong_target) * one_hot)[:, classes - outputs :]
