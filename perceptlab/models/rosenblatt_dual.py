"""Rosenblatt's perceptron in dual form: count each example's mistakes instead of keeping w.

The weights are always w = sum_j alpha_j y_j x_j, so a score needs only inner products between
examples, which the Gram matrix G holds:

    if y_i (sum_j alpha_j y_j G_ij + b) <= 0:   alpha_i += lr,   b += lr y_i
"""

from numpy import ndarray

from perceptlab.options.runs import RosenblattOptions
from perceptlab.training.compiling import compiled, dot, rival, scores_of
from perceptlab.training.model import Task
from perceptlab.training.perceptron import DualPerceptron

Options = RosenblattOptions


@compiled
def two_classes(alpha: ndarray, b: ndarray, gram: ndarray, y: ndarray, i: int, lr: float) -> bool:
    """Labels y are +1 or -1. alpha is [examples], and b holds one number."""
    mistake = y[i] * (dot(alpha * y, gram[i]) + b[0]) <= 0
    if mistake:
        alpha[i] += lr
        b += lr * y[i]
    return mistake


@compiled
def many_classes(alpha: ndarray, b: ndarray, gram: ndarray, y: ndarray, i: int, lr: float) -> bool:
    """alpha is [classes, examples], with the signs in it: class k has w = sum_j alpha_kj x_j."""
    z = scores_of(alpha, gram[i]) + b
    right, wrong = y[i], rival(z, y[i])
    mistake = z[right] <= z[wrong]
    if mistake:
        alpha[right, i] += lr
        b[right] += lr
        alpha[wrong, i] -= lr
        b[wrong] -= lr
    return mistake


class Dual(DualPerceptron):
    def gram(self, x: ndarray) -> ndarray:
        return x @ x.T

    def as_w(self, alpha: ndarray, x: ndarray, y: ndarray) -> ndarray:
        return (alpha * y) @ x if self.task.classes == 2 else alpha @ x


def build(options: Options, task: Task) -> Dual:
    return Dual(two_classes if task.classes == 2 else many_classes, options, task)
