"""Rosenblatt's perceptron in dual form: count each example's mistakes instead of keeping w.

The weights are always w = sum_j alpha_j y_j x_j, so a score needs only inner products between
examples, which the Gram matrix G holds:

    if y_i (sum_j alpha_j y_j G_ij + b) <= 0:   alpha_i += lr,   b += lr y_i
"""

import numpy as np

from perceptlab.archive import Arrays
from perceptlab.errors import LabError
from perceptlab.options import RosenblattOptions
from perceptlab.training.model import Task
from perceptlab.training.perceptron import Perceptron, Sweep
from perceptlab.training.rosenblatt import RIGHT, compiled, pull, rival, weigh

Options = RosenblattOptions
MAX_EXAMPLES = 10_000  # a Gram matrix of 800 MB


@compiled
def sweep(
    votes: np.ndarray, gram: np.ndarray, y: np.ndarray, order: np.ndarray, lr: float, just_one: bool
) -> np.ndarray:
    """`votes` is [units, examples + 1]: alpha_j y_j for each example, then b."""
    scores, rivals = np.empty(len(votes)), np.empty(len(order), np.int64)
    for visit, i in enumerate(order):
        weigh(votes, gram[i], scores)  # sum_j alpha_j y_j G_ij + b
        wrong = rivals[visit] = rival(scores, y[i])
        if wrong != RIGHT:
            for unit in range(len(votes)):
                step = lr * pull(unit, len(votes), y[i], wrong)
                votes[unit, i] += step
                votes[unit, -1] += step
            if just_one:
                return rivals[: visit + 1]
    return rivals


class Dual(Perceptron):
    votes = np.zeros((1, 1))

    def start(self, x: np.ndarray, y: np.ndarray) -> Sweep:
        exact = x.astype(np.float64)
        gram = exact @ exact.T
        self.votes = np.zeros((self.task.units, len(y) + 1))
        return lambda order: sweep(self.votes, gram, y, order, self.options.lr, self.one_at_a_time)

    def weights(self) -> Arrays:
        return {**super().weights(), "alpha": np.abs(self.votes[:, :-1]).max(0, initial=0)}


def build(options: Options, task: Task) -> Dual:
    if task.examples > MAX_EXAMPLES:
        raise LabError(
            f"the dual form's Gram matrix is limited to {MAX_EXAMPLES:,} training examples, and "
            f"{task.examples:,} would take {task.examples**2 * 8 / 1e9:.1f} GB. "
            "Use `model: rosenblatt_primal`, which finds the same hyperplane."
        )
    return Dual(options, task)
