"""The two tasks, classes and numbers. Each knows its loss, its answers and what they are worth.

A model gives scores. Its *answers* [examples, outputs] are what can be averaged over models: the
probabilities if it has them, or else its scores, or numbers in the target's own units. A *credit*
is what each example adds to a metric, so that the metric is the mean of the credits.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from perceptlab.base.npz import Arrays
from perceptlab.training.ranking import auc_credit, average_precision_credit, cuts

YES = ("1", "+1", "true", "yes", "y", "t")
COVERAGE = 0.9  # of a prediction's interval
BAND = 400  # held-out examples that it takes to give a range of predictions its own interval


def decide(scores: Any) -> Any:
    """The predicted classes, from an array or a tensor of scores."""
    return (scores[:, 0] > 0) * 1 if scores.shape[1] == 1 else scores.argmax(1)


@dataclass(frozen=True)
class Goal(ABC):
    name: ClassVar[str]
    loss: ClassVar[str]  # the plugin that a network descends unless the run names another
    shown: ClassVar[str]  # the metric that people read first
    negligible: ClassVar[float]  # a fall in the validation loss that is not worth more epochs

    classes: tuple[str, ...] = ()
    positive: int = 1  # of two classes, the one that precision and recall are about

    @property
    def outputs(self) -> int:
        return len(self.classes) or 1

    @abstractmethod
    def judged_by(self, own_table: bool, has_chances: bool) -> str:
        """The metric of verdicts and sweeps, unless another is asked for."""

    @abstractmethod
    def fit_targets(self, y: np.ndarray) -> Arrays:
        """Steps that scale the targets, kept with those that scale the inputs."""

    @abstractmethod
    def for_model(self, y: np.ndarray, steps: Arrays) -> np.ndarray: ...

    @abstractmethod
    def answers(self, scores: Any, chances: Any, steps: Any) -> Any:
        """From arrays or tensors alike."""

    @abstractmethod
    def predicted(self, answers: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def guess(self, y: np.ndarray) -> np.ndarray:
        """[outputs]: the answer of someone who knows these targets, and sees no input."""

    @abstractmethod
    def credits(
        self, y: np.ndarray, answers: np.ndarray, has_chances: bool, ranked: bool
    ) -> Arrays:
        """Each [examples]. Those that need the examples `ranked` take longer."""

    @abstractmethod
    def progress(self, y: np.ndarray, predicted: np.ndarray) -> float:
        """The `shown` metric, for a learning curve."""

    @abstractmethod
    def calibration(
        self, y: np.ndarray, answers: np.ndarray, has_chances: bool, period: np.ndarray | None
    ) -> Arrays:
        """What `predict` needs to know of the held-out examples; in time, each has a `period`."""


class Classification(Goal):
    name, loss, shown, negligible = "classification", "cross_entropy", "accuracy", 1e-3

    def judged_by(self, own_table: bool, has_chances: bool) -> str:
        return "log_loss" if own_table and has_chances else "accuracy"

    def fit_targets(self, y: np.ndarray) -> Arrays:
        return {}

    def for_model(self, y: np.ndarray, steps: Arrays) -> np.ndarray:
        return y

    def answers(self, scores: Any, chances: Any, steps: Any) -> Any:
        return scores if chances is None else chances

    def predicted(self, answers: np.ndarray) -> np.ndarray:
        return decide(answers).astype(np.int32)

    def guess(self, y: np.ndarray) -> np.ndarray:
        return np.bincount(y, minlength=self.outputs) / len(y)

    def credits(
        self, y: np.ndarray, answers: np.ndarray, has_chances: bool, ranked: bool
    ) -> Arrays:
        right, sizes = decide(answers) == y, np.bincount(y, minlength=self.outputs)
        balanced = right * len(y) / (np.count_nonzero(sizes) * sizes[y])
        found = {"accuracy": right.astype(float), "balanced_accuracy": balanced}
        if has_chances:
            found["log_loss"] = -np.log(answers[np.arange(len(y)), y].astype(float).clip(1e-12))
        if ranked and (each := self.against_the_rest(y, answers).values()):
            found["auc"] = sum(auc_credit(*pair) for pair in each) / len(each)
            found["average_precision"] = sum(average_precision_credit(*p) for p in each) / len(each)
        return found

    def against_the_rest(self, y: np.ndarray, answers: np.ndarray) -> dict[int, Any]:
        """For the positive class, or each of many: who belongs to it, and how it was scored."""
        both = np.hstack([-answers, answers]) if answers.shape[1] == 1 else answers
        wanted = [self.positive] if self.outputs == 2 else range(self.outputs)
        return {k: (y == k, both[:, k]) for k in wanted if 0 < np.sum(y == k) < len(y)}

    def progress(self, y: np.ndarray, predicted: np.ndarray) -> float:
        return float(np.mean(predicted == y))

    def calibration(
        self, y: np.ndarray, answers: np.ndarray, has_chances: bool, period: np.ndarray | None
    ) -> Arrays:
        each = self.against_the_rest(y, answers) if has_chances and self.outputs == 2 else {}
        return cuts(*each[self.positive]) if each else {}


class Regression(Goal):
    name, loss, shown, negligible = "regression", "squared_error", "rmse", 1e-5

    def judged_by(self, own_table: bool, has_chances: bool) -> str:
        return "rmse"

    def fit_targets(self, y: np.ndarray) -> Arrays:
        return {"target_center": np.array(y.mean()), "target_scale": np.array(y.std() or 1.0)}

    def for_model(self, y: np.ndarray, steps: Arrays) -> np.ndarray:
        return ((y - steps["target_center"]) / steps["target_scale"]).astype(np.float32)

    def answers(self, scores: Any, chances: Any, steps: Any) -> Any:
        return scores * steps["target_scale"].reshape(1) + steps["target_center"].reshape(1)

    def predicted(self, answers: np.ndarray) -> np.ndarray:
        return answers[:, 0]

    def guess(self, y: np.ndarray) -> np.ndarray:
        return y.mean(keepdims=True)

    def credits(
        self, y: np.ndarray, answers: np.ndarray, has_chances: bool, ranked: bool
    ) -> Arrays:
        error = answers[:, 0] - y
        return {"squared_error": error**2, "absolute_error": np.abs(error)}

    def progress(self, y: np.ndarray, predicted: np.ndarray) -> float:
        return float(np.sqrt(np.mean((predicted - y) ** 2)))

    def calibration(
        self, y: np.ndarray, answers: np.ndarray, has_chances: bool, period: np.ndarray | None
    ) -> Arrays:
        """Quantiles of the residuals, in bands of the prediction, as errors often grow with it."""
        predicted, tails = answers[:, 0], [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2]
        if period is not None:
            # A period's errors drift together, and the next may go either way: take the worst.
            misses = (np.abs(y - predicted)[period == one] for one in np.unique(period))
            worst = max(np.quantile(miss, COVERAGE, method="weibull") for miss in misses)
            return {"edges": np.empty(0), "reach": np.array([[-worst, worst]])}
        bands = np.array_split(np.argsort(predicted), min(max(len(y) // BAND, 1), 8))
        reach = [np.quantile((y - predicted)[rows], tails, method="weibull") for rows in bands]
        around = np.clip(reach, [-np.inf, 0], [0, np.inf])  # a skewed target's mean lies within
        return {"edges": predicted[[rows[0] for rows in bands[1:]]], "reach": around}


def interval(answers: Any, calibration: Any) -> Any:
    """[examples, 2]: the low and high ends around predicted numbers, as an array or a tensor."""
    return answers + calibration["reach"][(answers >= calibration["edges"]).sum(1)]


def goal_for(classes: list[str], positive: int = 1) -> Goal:
    return Classification(tuple(classes), positive) if classes else Regression()


def positive_class(classes: list[str], y: np.ndarray) -> int:
    """Of two classes, the one that says yes; failing that, the rarer."""
    if len(classes) != 2:
        return 1
    says_yes = [name.casefold() in YES for name in classes]
    if sum(says_yes) == 1 and classes != ["1", "2"]:
        return says_yes.index(True)
    return int(y.mean() <= 0.5)
