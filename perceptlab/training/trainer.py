"""Trains one seed of any model: watches its epochs, decides when to stop, keeps the result."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from perceptlab.base.npz import Arrays
from perceptlab.data.dataset import Dataset, Split
from perceptlab.data.splitting import hold_out
from perceptlab.data.transforms import (
    TRANSFORM_OPTIONS,
    fit_transform,
    input_shape,
    transform,
    unscaled,
)
from perceptlab.errors import Diverged
from perceptlab.training.model import Model, decide
from perceptlab.training.recipe import Recipe

MAX_SNAPSHOTS = 64
NOTICEABLE = 0.001  # a gain in validation accuracy or loss that is worth more epochs
Row = dict[str, float]  # one point of a learning curve


@dataclass
class Trained:
    seed: int
    weights: Arrays
    curve: list[Row] = field(default_factory=list)
    stopped: str = "epoch limit"
    epoch: int = 0  # that the weights are from
    snapshots: dict[int, Arrays] = field(default_factory=dict)  # by epoch, for the animation
    trace: Arrays = field(default_factory=dict)


class Outcome(NamedTuple):
    """How one model did on one split."""

    loss: float
    accuracy: float
    predicted: np.ndarray
    scores: np.ndarray


@cache
def _thread_pools() -> Any:
    return ThreadpoolController().select(user_api="blas")  # a slow search of the loaded libraries


def one_thread() -> Any:
    """Keep NumPy's BLAS to one thread: its sums, and so the results, can depend on the count."""
    return _thread_pools().limit(limits=1)


class Trainer:
    """A recipe with its data made ready. Seeds share it, and so do the workers that train them."""

    def __init__(self, recipe: Recipe, data: Dataset, like: "Trainer | None" = None) -> None:
        """`like` is a trainer on the same data, whose inputs are reused where they can be."""
        self.recipe, self.options, self.classes = recipe, recipe.options, len(data.classes)
        data = hold_out(data, self.options.validation, self.options.validation_seed)
        self.scaling = [getattr(self.options, name) for name in TRANSFORM_OPTIONS]
        like = like if like and like.scaling == self.scaling else None
        self.steps: Arrays = like.steps if like else fit_transform(data, self.options)
        self.shape, self.examples = input_shape(self.steps, data.train.x), len(data.train.y)
        self.as_bytes: bool = self.build(0).reads_bytes and self.steps.keys() == {"brightest"}
        self.splits: dict[str, Split] = (
            like.splits
            if like and like.as_bytes == self.as_bytes
            else {
                name: Split(
                    x.reshape(-1, *self.shape) if self.as_bytes else transform(self.steps, x), y
                )
                for name, (x, y) in data.splits.items()
            }
        )

    def build(self, seed: int, weights: Arrays | None = None) -> Model:
        model = self.recipe.build(self.shape, self.classes, self.examples, seed)
        if weights is not None:
            model.load(weights)
        return model

    @property
    def is_small(self) -> bool:
        """Whether training is likely to be over sooner than a fresh interpreter has started."""
        return self.splits["train"].x.size < 100_000

    def fit(
        self, seed: int, report: Callable[[int, Row], None] | None = None, snapshots: bool = False
    ) -> Trained:
        model, patience = self.build(seed), self.options.patience
        watched = "validation" if "validation" in self.splits else "test"
        result = Trained(seed, model.weights())
        history = [(0, result.weights)]
        best = Best()
        for epoch in model.fit(*self.splits["train"]):
            weights, outcome = model.weights(), self.measure(model, watched)
            if not math.isfinite(outcome.loss + epoch.loss):
                raise Diverged(f"the loss is no longer a finite number in epoch {epoch.number}")
            row = {
                "epoch": epoch.number,
                "train_loss": epoch.loss,
                "train_accuracy": epoch.accuracy,
            }
            row |= {f"{watched}_loss": outcome.loss, f"{watched}_accuracy": outcome.accuracy}
            result.curve.append(row | epoch.notes | self._line(model))
            if report:
                report(seed, result.curve[-1])
            if snapshots:
                history = [
                    *(history[::2] if len(history) > 4 * MAX_SNAPSHOTS else history),
                    (epoch.number, weights),
                ]
            if not patience or best.is_beaten(epoch.number, outcome.loss, self.merit(outcome)):
                result.weights, result.epoch = weights, epoch.number
            if epoch.stop or (patience and epoch.number - best.last_gain >= patience):
                # A model's own reason speaks of its last weights, which may not be those kept.
                own = epoch.stop if result.epoch == epoch.number else None
                result.stopped = own or "no gain on validation data"
                break
        if snapshots:
            result.trace = model.trace()
            history = [entry for entry in history if entry[0] < result.epoch]
            history = history[:: math.ceil(len(history) / MAX_SNAPSHOTS) or 1]
            result.snapshots = {**dict(history), result.epoch: result.weights}
        return result

    def measure(self, model: Model, split: str) -> Outcome:
        x, y = self.splits[split]
        scores = model.scores(x)
        predicted = decide(scores)
        return Outcome(model.loss(scores, y), float(np.mean(predicted == y)), predicted, scores)

    def merit(self, validated: Outcome) -> float:
        """Validation accuracy, balanced over the classes if the training is."""
        if getattr(self.options, "class_weights", None) != "balanced":
            return validated.accuracy
        y = self.splits["validation"].y
        sizes = np.bincount(y)
        return float(np.sum((validated.predicted == y) / sizes[y]) / np.count_nonzero(sizes))

    def _line(self, model: Model) -> Row:
        """w1, w2 and b, if the model is one line in the plane."""
        layer = model.first_layer() if model.is_linear else None
        if layer is None or layer[0].shape != (1, 2):
            return {}
        w, b = unscaled(self.steps, *layer)
        return {"w1": float(w[0, 0]), "w2": float(w[0, 1]), "b": float(b[0])}


@dataclass
class Best:
    """Early stopping: the best epoch so far is the most accurate, with the loss to break ties."""

    standing: tuple[float, float] = (-math.inf, -math.inf)
    marks: tuple[float, float] = (-math.inf, math.inf)  # the accuracy and loss to improve on
    last_gain: int = 0  # the last epoch in which either improved noticeably

    def is_beaten(self, epoch: int, loss: float, accuracy: float) -> bool:
        if accuracy > self.marks[0] + NOTICEABLE or loss < self.marks[1] - NOTICEABLE:
            self.last_gain = epoch
            self.marks = max(accuracy, self.marks[0]), min(loss, self.marks[1])
        self.standing = max(self.standing, (accuracy, -loss))
        return self.standing == (accuracy, -loss)
