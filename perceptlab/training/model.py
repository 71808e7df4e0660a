"""What a model plugin is given, and what it gives back."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, Self

import numpy as np

from perceptlab.base.npz import Arrays
from perceptlab.data.dataset import Split


@dataclass(frozen=True)
class Task:
    shape: tuple[int, ...]  # of one example: (inputs,), or (channels, height, width)
    classes: int  # or 1, the number of outputs, if the target is a number
    examples: int  # in the training split
    rng: np.random.Generator  # the seed's only source of chance
    plugins: Mapping[str, ModuleType]  # the run's "optimizer", "activation" and "loss", if any
    categories: tuple[int, ...] = ()  # in each stored column of a table; 0 for numbers

    @property
    def is_regression(self) -> bool:
        return self.classes == 1

    @property
    def inputs(self) -> int:
        return math.prod(self.shape)

    @property
    def units(self) -> int:
        """For single-layer models: one unit tells two classes apart, and more need one each."""
        return 1 if self.classes == 2 else self.classes


@dataclass(frozen=True)
class Epoch:
    number: int
    loss: float  # mean over the examples, each as it was met during the epoch
    accuracy: float | None  # None for numbers
    notes: dict[str, float] = field(default_factory=dict)  # more columns for the learning curve
    stop: str | None = None  # why the model wants to end here, if it does


class Model(ABC):
    """Inputs `x` are float32 [examples, *task.shape]; labels `y` are int64 [examples].

    In regression, `y` is float32 and standardized, and the one score is the prediction.
    """

    can_regress = False
    is_linear = False  # then `first_layer` is the whole model
    reads_bytes = False  # then plain images come as uint8, to be divided by 255 batch by batch

    @abstractmethod
    def fit(self, x: np.ndarray, y: np.ndarray) -> Iterator[Epoch]:
        """Train, pausing after each epoch. The caller decides when to stop early."""

    def prepare(self, x: np.ndarray, y: np.ndarray) -> None:  # noqa: B027
        """Import or compile what `fit` will need, once for all workers. It must start no thread."""

    @classmethod
    def fit_together(
        cls, models: Sequence[Self], splits: Sequence[Split], held_out: Sequence[Split | None]
    ) -> Iterator[list[Epoch]]:
        """Train a model for each fold, an epoch at a time. One that has stopped stays as it is.

        `held_out` are each model's validation examples. Nothing but a calibration may use them.
        """
        runs = [model.fit(*split) for model, split in zip(models, splits, strict=True)]
        epochs = [next(run) for run in runs]
        while True:
            yield epochs
            later = [
                None if e.stop else next(run, None) for e, run in zip(epochs, runs, strict=True)
            ]
            if not any(later):
                return
            epochs = [new or old for new, old in zip(later, epochs, strict=True)]

    @abstractmethod
    def scores(self, x: np.ndarray) -> np.ndarray:
        """[examples, classes], the highest winning; or [examples, 1], above zero for class 1."""

    @abstractmethod
    def loss(self, scores: np.ndarray, y: np.ndarray) -> float:
        """The mean loss."""

    @abstractmethod
    def weights(self) -> Arrays:
        """A copy of everything that `scores` depends on."""

    @abstractmethod
    def load(self, weights: Arrays) -> None:
        """Take back what `weights` gave."""

    def probabilities(self, scores: np.ndarray) -> np.ndarray | None:
        """[examples, classes], if the model has them."""
        return None

    def first_layer(self) -> tuple[np.ndarray, np.ndarray] | None:
        """The weights [units, inputs] and biases [units] that meet the inputs, if it has such."""
        return None

    def hidden_view(self, x: np.ndarray) -> Arrays:
        """The last hidden layer's outputs `a`, and the `w` and `b` that read them."""
        return {}

    def trace(self) -> Arrays:
        """The first corrections of a mistake-driven rule: each `row`, and `w` and `b` after it."""
        return {}

    def traceable(self, x: Any) -> tuple[Any, Any]:
        """Scores and probabilities (or None) in plain torch operations, for export."""
        raise NotImplementedError

    def environment(self) -> dict[str, str]:
        """Anything about this machine that can change the result's last digits."""
        return {}
