"""How often `compare` cries wolf on fresh draws of whole tables, and how small a change it sees.

Each table has two sets of columns, which are equally useful unless one is made noisier. It is
split, cross-validated and judged by the lab's own code. The learner is an exact linear fit, so
that thousands of tables are affordable and no noise from seeds hides a fault.
"""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import signal, special

from benchmarks.harness import show
from perceptlab.base.npz import Arrays
from perceptlab.base.workers import side_by_side
from perceptlab.data.readers.columns import plain_columns
from perceptlab.data.readers.examples import Examples, Reading
from perceptlab.data.readers.intake import split_examples
from perceptlab.data.readers.options import FileOptions
from perceptlab.options import RunOptions
from perceptlab.results.evidence import Evidence, gather
from perceptlab.results.metrics import METRICS
from perceptlab.results.statistics import ALPHA, difference
from perceptlab.training.model import Epoch, Model, Task
from perceptlab.training.recipe import Recipe
from perceptlab.training.run import score
from perceptlab.training.trainer import Trainer

ROWS, COLUMNS, DRAWS = 880, 4, 1000
KINDS = "plain", "grouped", "in time"
Options = RunOptions  # this file is also the learner's plugin


class Exact(Model):
    """Logistic regression by Newton's method, or least squares."""

    can_regress = True

    def __init__(self, task: Task) -> None:
        self.numbers, self.w = task.is_regression, np.zeros(task.inputs + 1)

    def fit(self, x: np.ndarray, y: np.ndarray) -> Iterator[Epoch]:
        x, ridge = np.column_stack([x, np.ones(len(x))]), np.eye(len(self.w))
        for _ in range(1 if self.numbers else 5):
            p = x @ self.w if self.numbers else special.expit(x @ self.w)
            curvature = x.T @ x if self.numbers else x.T * (p * (1 - p)) @ x
            self.w = self.w - np.linalg.solve(curvature + ridge, (p - y) @ x + self.w)
        yield Epoch(1, 0.0, None, stop="solved")

    def scores(self, x: np.ndarray) -> np.ndarray:
        return (x @ self.w[:-1] + self.w[-1])[:, None]

    def probabilities(self, scores: np.ndarray) -> np.ndarray | None:
        return None if self.numbers else special.expit(np.hstack([-scores, scores]))

    def loss(self, scores: np.ndarray, y: np.ndarray) -> float:
        return 0.0

    def weights(self) -> Arrays:
        return {"w": self.w}

    def load(self, weights: Arrays) -> None:
        self.w = weights["w"]


def build(options: RunOptions, task: Task) -> Exact:
    return Exact(task)


def _noise(kind: str, rng: np.random.Generator, width: int) -> np.ndarray:
    """Half of its variance is shared within groups of eight, or lasts for about ten rows."""
    own, shared = rng.normal(size=(2, ROWS, width))
    if kind == "grouped":
        shared = shared[np.arange(ROWS) // 8]
    if kind == "in time":
        shared = signal.lfilter([(1 - 0.9**2) ** 0.5], [1, -0.9], shared, axis=0)
    return (own + shared) / 2**0.5


def _evidence(x: np.ndarray, y: np.ndarray, kind: str, **entry: Any) -> Evidence:
    labels = None if y.dtype.kind == "f" else ["no", "yes"]
    examples = Examples(x, labels, y, about={"columns": plain_columns(COLUMNS)})
    if kind == "grouped":
        examples.groups = (np.arange(ROWS) // 8).astype(str)
    if kind == "in time":
        examples.times = {"day": Reading({"name": "day", "kind": "date"}, np.arange(ROWS) + 0.0)}
        entry["time"] = "day"
    recipe = Recipe({"model": sys.modules[__name__]}, {"dataset": "", "model": "", "epochs": 1})
    trainer = Trainer(recipe, split_examples(examples, FileOptions(path=kind, **entry)))
    outcome = trainer.measure(trainer.build(0, trainer.fit(0).weights), "validation")
    credits = {name: credit[None] for name, credit in score(trainer, outcome).credits.items()}
    origin = trainer.origin("validation")
    assert origin
    return gather(credits, {"y": outcome.y, **origin._asdict()})


def _verdicts(kind: str, numbers: bool, noisier: float, seed: int, **entry: Any) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    causes = _noise(kind, rng, COLUMNS)
    truth = causes.sum(1) + _noise(kind, rng, 1)[:, 0]
    y = truth if numbers else (truth > 1) * 1
    before, after = [
        _evidence(causes + 0.6 * spread * _noise(kind, rng, COLUMNS), y, kind, **entry)
        for spread in (1, noisier)
    ]
    return {name: difference(before, after, METRICS[name]) for name in METRICS if before.has(name)}


def _rates(draws: int, *table: Any, **entry: Any) -> dict[str, tuple[float, float]]:
    """For each metric: how often there is a verdict, and the mean difference."""

    def some(seeds: np.ndarray) -> list[dict[str, Any]]:
        return [_verdicts(*table, seed, **entry) for seed in seeds]  # type: ignore[call-arg]

    pieces = side_by_side(some, np.array_split(np.arange(draws), 16))
    found = [verdicts for piece in pieces for verdicts in piece]
    return {
        name: (
            float(np.mean([gaps[name].p_value < ALPHA for gaps in found])),
            float(np.mean([gaps[name].estimate for gaps in found])),
        )
        for name in found[0]
    }


def calibration() -> None:
    alarms = [_rates(DRAWS, kind, False, 1) | _rates(DRAWS, kind, True, 1) for kind in KINDS]
    rows = [
        [m.label, *(f"{rates[name][0]:.1%}" for rates in alarms)] for name, m in METRICS.items()
    ]
    show(f"False verdicts on {DRAWS:,} tables of {ROWS} rows", ["", *KINDS], rows)
    rows = []
    for noisier in (1.25, 1.5, 2, 3, 5):
        folds = _rates(DRAWS // 4, "plain", False, noisier)
        single = _rates(DRAWS // 4, "plain", False, noisier, validation=0.1)
        powers = folds["log_loss"][0], folds["accuracy"][0], single["accuracy"][0]
        rows.append([f"{100 * folds['accuracy'][1]:+.1f}", *(f"{power:.0%}" for power in powers)])
    header = ["points of accuracy", "log loss, folds", "accuracy, folds", "accuracy, one split"]
    show("Real changes that get a verdict", header, rows)
