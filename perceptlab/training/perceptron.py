"""Turns the mistakes of Rosenblatt's rule into a model: the last, pocket or averaged weights.

The primal and dual forms differ in how they find their mistakes. The weights are the sum of the
corrections either way, so everything from there on is shared.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from perceptlab.archive import Arrays
from perceptlab.options import RosenblattOptions
from perceptlab.training.model import Epoch, Model, Task, decide
from perceptlab.training.rosenblatt import RIGHT, replay

Sweep = Callable[[np.ndarray], np.ndarray]  # rows to visit -> each visit's rival class, or RIGHT
POCKET_BUDGET = 2e8  # multiply-adds an epoch; past it, only some of the corrections are tried


class Perceptron(Model):
    is_linear = True

    def __init__(self, options: RosenblattOptions, task: Task) -> None:
        self.options, self.task = options, task
        self.one_at_a_time = options.order == "first_wrong"
        self.kept = np.zeros((task.units, task.inputs + 1))

    @abstractmethod
    def start(self, x: np.ndarray, y: np.ndarray) -> Sweep:
        """Begin at zero weights."""

    def fit(self, x: np.ndarray, y: np.ndarray) -> Iterator[Epoch]:
        options, x = self.options, x.reshape(len(x), -1)
        sweep = self.start(x, y)
        last, late = np.zeros_like(self.kept), np.zeros_like(self.kept)
        visits, updates, fewest = 0, 0, len(y) + 1
        checks = int(POCKET_BUDGET / (x.size * len(last))) if options.keep == "pocket" else 1
        for number in range(1, options.epochs + 1):
            order = self.task.rng.permutation(len(y)) if options.is_random() else np.arange(len(y))
            rivals = sweep(order)
            mistakes = np.flatnonzero(rivals != RIGHT)
            for some in np.array_split(mistakes, max(1, min(checks, len(mistakes)))):
                replay(last, x, y, order[some], rivals[some], np.full(len(some), options.lr))
                if options.keep == "pocket" and (wrong := _mistakes(last, x, y)) <= fewest:
                    self.kept, fewest = last.copy(), wrong
            if options.keep == "averaged":
                # A correction is absent from the visits before it, so it counts that much less.
                replay(
                    late, x, y, order[mistakes], rivals[mistakes], options.lr * (visits + mistakes)
                )
                self.kept = last - late / (visits + len(rivals))
            elif options.keep == "last":
                self.kept = last.copy()
            visits, updates = visits + len(rivals), updates + len(mistakes)
            sample = slice(None, None, max(1, len(y) // 2000))
            yield Epoch(
                number,
                loss=self.loss(self.scores(x[sample]), y[sample]),
                accuracy=1 - len(mistakes) / len(rivals),
                notes={"updates": updates},
                stop=None if len(mistakes) else "converged",
            )

    def scores(self, x: np.ndarray) -> np.ndarray:
        return _scores(self.kept, x.reshape(len(x), -1))

    def loss(self, scores: np.ndarray, y: np.ndarray) -> float:
        """How far mistakes are on the wrong side: the perceptron criterion over |w|."""
        if scores.shape[1] == 1:
            shortfall = np.maximum(0, (1 - 2 * y) * scores[:, 0])
        else:
            shortfall = scores.max(1) - scores[np.arange(len(y)), y]
        return float(shortfall.mean(dtype=float) / (np.linalg.norm(self.kept[:, :-1]) or 1))

    def weights(self) -> Arrays:
        return {"w": self.kept[:, :-1].copy(), "b": self.kept[:, -1].copy()}

    def load(self, weights: Arrays) -> None:
        self.kept = np.column_stack([weights["w"], weights["b"]])

    def first_layer(self) -> tuple[np.ndarray, np.ndarray]:
        return self.kept[:, :-1], self.kept[:, -1]

    def traceable(self, x: Any) -> tuple[Any, None]:
        w, b = (x.new_tensor(part.tolist()) for part in self.first_layer())
        return x.flatten(1) @ w.T + b, None


def _scores(w: np.ndarray, x: np.ndarray) -> np.ndarray:
    w = w.astype(x.dtype)
    return np.asarray(x @ w[:, :-1].T + w[:, -1])


def _mistakes(w: np.ndarray, x: np.ndarray, y: np.ndarray) -> int:
    return int(np.count_nonzero(decide(_scores(w, x)) != y))
