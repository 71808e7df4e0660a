"""Rosenblatt's perceptron in primal form: on a mistake, add the example to the weights.

    if y (w.x + b) <= 0:   w += lr y x,   b += lr y

With more than two classes each has its own w and b: the true class moves towards the example,
and the best-scoring other class moves away.
"""

import numpy as np

from perceptlab.options import RosenblattOptions
from perceptlab.training.model import Task
from perceptlab.training.perceptron import Perceptron, Sweep
from perceptlab.training.rosenblatt import RIGHT, compiled, correct, rival, weigh

Options = RosenblattOptions


@compiled
def sweep(
    w: np.ndarray, x: np.ndarray, y: np.ndarray, order: np.ndarray, lr: float, just_one: bool
) -> np.ndarray:
    scores, rivals = np.empty(len(w)), np.empty(len(order), np.int64)
    for visit, i in enumerate(order):
        weigh(w, x[i], scores)  # w.x + b
        wrong = rivals[visit] = rival(scores, y[i])
        if wrong != RIGHT:
            correct(w, x[i], y[i], wrong, lr)  # w += lr y x, b += lr y
            if just_one:
                return rivals[: visit + 1]
    return rivals


class Primal(Perceptron):
    def start(self, x: np.ndarray, y: np.ndarray) -> Sweep:
        w = np.zeros_like(self.kept)
        return lambda order: sweep(w, x, y, order, self.options.lr, self.one_at_a_time)


def build(options: Options, task: Task) -> Primal:
    return Primal(options, task)
