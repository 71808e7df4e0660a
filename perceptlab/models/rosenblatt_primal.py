"""Rosenblatt's perceptron in primal form: on a mistake, add the example to the weights.

    if y (w.x + b) <= 0:   w += lr y x,   b += lr y

Each rule visits example i, changes w and b in place, and says whether it found a mistake.
"""

from numpy import ndarray

from perceptlab.options.runs import RosenblattOptions
from perceptlab.training.compiling import compiled, dot, rival, scores_of
from perceptlab.training.model import Task
from perceptlab.training.perceptron import Perceptron

Options = RosenblattOptions


@compiled
def two_classes(w: ndarray, b: ndarray, x: ndarray, y: ndarray, i: int, lr: float) -> bool:
    """Labels y are +1 or -1. w is [inputs], and b holds one number."""
    mistake = y[i] * (dot(w, x[i]) + b[0]) <= 0
    if mistake:
        w += lr * y[i] * x[i]
        b += lr * y[i]
    return mistake


@compiled
def many_classes(w: ndarray, b: ndarray, x: ndarray, y: ndarray, i: int, lr: float) -> bool:
    """Each class has a w and a b. The right one moves towards x, and its strongest rival away."""
    z = scores_of(w, x[i]) + b
    right, wrong = y[i], rival(z, y[i])
    mistake = z[right] <= z[wrong]
    if mistake:
        w[right] += lr * x[i]
        b[right] += lr
        w[wrong] -= lr * x[i]
        b[wrong] -= lr
    return mistake


def build(options: Options, task: Task) -> Perceptron:
    return Perceptron(two_classes if task.classes == 2 else many_classes, options, task)
