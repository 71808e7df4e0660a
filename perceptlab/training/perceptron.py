"""Runs a rule of Rosenblatt's kind, and keeps the last, the pocket or the averaged weights.

Nothing here knows the rule. What is kept is always what the rule itself made.
"""

import math
from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from perceptlab.base.npz import Arrays
from perceptlab.errors import BrokenPlugin, LabError
from perceptlab.options.runs import RosenblattOptions
from perceptlab.training.compiling import Rule, rehearse, visitor
from perceptlab.training.goals import decide
from perceptlab.training.model import Epoch, Model, Task

POCKET_BUDGET = 2e8  # multiply-adds an epoch; past it, only some of the corrections are tried
AVERAGED_VISITS = 4000  # in an epoch; past it, the average is over evenly spaced ones
TRACED = 12  # corrections that are remembered one by one, for the figure
MAX_GRAM = 10_000  # examples, for a matrix of 800 MB
OTHER_SCORE = (
    "the rule accepts an example that w.x + b gets wrong, so the model would not predict as it was "
    "trained. For another score, such as a kernel's, override `scores` in a subclass too."
)
State = tuple[np.ndarray, np.ndarray]  # what the rule changes: w or alpha, and b


class Perceptron(Model):
    is_linear = True

    def __init__(self, rule: Rule, options: RosenblattOptions, task: Task) -> None:
        self.rule, self.options, self.task = rule, options, task
        self.kept = {"w": np.zeros((task.units, task.inputs)), "b": np.zeros(task.units)}
        self.corrections: list[Arrays] = []

    def fit(self, x: np.ndarray, labels: np.ndarray) -> Iterator[Epoch]:
        options, units, x = self.options, self.task.units, x.reshape(len(x), -1)
        y, seen = 2 * labels - 1 if units == 1 else labels, self.seen_by_rule(x)
        state = np.zeros((units, seen.shape[1]) if units > 1 else seen.shape[1]), np.zeros(units)
        sums, visit = (state[0].copy(), state[1].copy()), visitor(self.rule)
        rehearse(self.rule, state, seen, y, options.lr)
        stride = math.ceil(len(y) / AVERAGED_VISITS) if options.keep == "averaged" else 0
        updates, summed, fewest = 0, 0, len(y) + 1
        pause = len(y)  # mistakes between two looks at the weights
        if options.keep == "pocket":
            pause = math.ceil(len(y) / 4 / max(1, POCKET_BUDGET // (x.size * units)))

        for number in range(1, options.epochs + 1):
            rows = self.task.rng.permutation(len(y)) if options.is_random() else np.arange(len(y))
            at, before, one_only = 0, updates, options.order == "first_wrong"
            while at < len(rows) and not (one_only and updates > before):
                tracing = updates < TRACED and x.shape[1] == 2
                most = 1 if tracing or one_only else pause
                at, mistakes = visit(state, sums, seen, y, rows, at, options.lr, stride, most)
                updates, last = updates + mistakes, self.as_weights(state, x, y)
                if tracing and mistakes:
                    self.corrections.append({"row": rows[at - 1], **last})
                if options.keep == "pocket" and (wrong := _mistakes(last, x, labels)) <= fewest:
                    self.kept, fewest = last, wrong

            sample, stop = np.arange(0, len(y), max(1, len(y) // 2000)), None
            for row in self._clearly_wrong(last, x[sample], labels[sample]):
                copy = state[0].copy(), state[1].copy()
                if not visit(copy, sums, seen, y, sample[[row]], 0, options.lr, 0, 1)[1]:
                    raise BrokenPlugin(OTHER_SCORE)
            if updates == before or options.keep == "last":  # with no mistake, these are the best
                self.kept = last
            elif options.keep == "averaged":
                summed += math.ceil(at / stride)
                self.kept = self.as_weights((sums[0] / summed, sums[1] / summed), x, y)
            if updates == before:
                stop = "no more corrections" if _mistakes(last, x, labels) else "converged"
            loss = self.loss(self.scores(x[sample]), labels[sample])
            yield Epoch(number, loss, 1 - (updates - before) / at, {"updates": updates}, stop)

    def _clearly_wrong(self, weights: Arrays, x: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """A few examples that these weights get wrong, which the rule must think wrong too."""
        kept, self.kept = self.kept, weights
        scores, self.kept = self.scores(x), kept
        return np.flatnonzero(_shortfall(scores, labels) > 1e-3 * np.abs(scores).max())[:8]

    def prepare(self, x: np.ndarray, y: np.ndarray) -> None:
        next(self.fit(x[:2], y[:2]))

    def seen_by_rule(self, x: np.ndarray) -> np.ndarray:
        small = self.task.examples * self.task.inputs < 1e6  # then of w's type, as `w @ x[i]` needs
        return x.astype(np.float64) if small else x

    def as_weights(self, state: State, x: np.ndarray, y: np.ndarray) -> Arrays:
        return {"w": np.atleast_2d(state[0]).copy(), "b": state[1].copy()}

    def scores(self, x: np.ndarray) -> np.ndarray:
        return _scores(self.kept, x.reshape(len(x), -1))

    def loss(self, scores: np.ndarray, y: np.ndarray) -> float:
        """How far mistakes are on the wrong side: the perceptron criterion over |w|."""
        return float(
            _shortfall(scores, y).mean(dtype=float) / (np.linalg.norm(self.kept["w"]) or 1)
        )

    def weights(self) -> Arrays:
        return {name: array.copy() for name, array in self.kept.items()}

    def load(self, weights: Arrays) -> None:
        self.kept = dict(weights)

    def first_layer(self) -> tuple[np.ndarray, np.ndarray]:
        return self.kept["w"], self.kept["b"]

    def trace(self) -> Arrays:
        steps = self.corrections
        return (
            {name: np.stack([step[name] for step in steps]) for name in steps[0]} if steps else {}
        )

    def traceable(self, x: Any) -> tuple[Any, None]:
        w, b = (x.new_tensor(part.tolist()) for part in self.first_layer())
        return x.flatten(1) @ w.T + b, None


class DualPerceptron(Perceptron):
    """The rule sees the Gram matrix and changes alpha, which is kept with the w that it gives."""

    def __init__(self, rule: Rule, options: RosenblattOptions, task: Task) -> None:
        if task.examples > MAX_GRAM:
            raise LabError(
                f"the dual form's Gram matrix is limited to {MAX_GRAM:,} training examples, and "
                f"{task.examples:,} would take {task.examples**2 * 8 / 1e9:.1f} GB. "
                "Use `model: rosenblatt_primal`, which finds the same hyperplane."
            )
        super().__init__(rule, options, task)

    @abstractmethod
    def gram(self, x: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def as_w(self, alpha: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray: ...

    def seen_by_rule(self, x: np.ndarray) -> np.ndarray:
        return self.gram(x.astype(np.float64))

    def as_weights(self, state: State, x: np.ndarray, y: np.ndarray) -> Arrays:
        alpha, b = state
        return super().as_weights((self.as_w(alpha, x, y), b), x, y) | {"alpha": alpha.copy()}


def _scores(weights: Arrays, x: np.ndarray) -> np.ndarray:
    return np.asarray(x @ weights["w"].astype(x.dtype).T + weights["b"].astype(x.dtype))


def _shortfall(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    if scores.shape[1] == 1:
        return np.maximum(0, (1 - 2 * y) * scores[:, 0])
    return scores.max(1) - scores[np.arange(len(y)), y]


def _mistakes(weights: Arrays, x: np.ndarray, labels: np.ndarray) -> int:
    return int(np.count_nonzero(decide(_scores(weights, x)) != labels))
