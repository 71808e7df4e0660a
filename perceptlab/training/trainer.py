"""Trains one seed of any model: watches its epochs, decides when to stop, keeps the result.

Where there are folds, their members go through the epochs together, and all stop at the one that
is best on the mean. One choice from all held-out rows flatters their score very little.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from perceptlab.base.npz import Arrays
from perceptlab.data.dataset import SPLITS, Dataset, Origin
from perceptlab.data.splitting import hold_out
from perceptlab.data.transforms import TRANSFORM_OPTIONS
from perceptlab.errors import Diverged
from perceptlab.training.goals import goal_for, positive_class
from perceptlab.training.members import Member, Trainee, first_layer, trainees
from perceptlab.training.model import Epoch
from perceptlab.training.recipe import Recipe, category_counts
from perceptlab.training.stopping import Best

MAX_SNAPSHOTS = 64
MOST_TRAINING_SCORED = 15_000  # past this many examples, the training split's score is a sample's
Row = dict[str, float]  # one point of a learning curve


@dataclass
class Trained:
    seed: int
    weights: list[Arrays]  # of each member
    curve: list[Row] = field(default_factory=list)
    stopped: str = "epoch limit"
    epoch: int = 0  # that the weights are from
    snapshots: dict[int, Arrays] = field(default_factory=dict)  # the first member's, by epoch
    trace: Arrays = field(default_factory=dict)


class Outcome(NamedTuple):
    """How one seed did on one split."""

    loss: float
    y: np.ndarray
    answers: np.ndarray


class Trainer:
    """A recipe with its data made ready. Seeds share it, and so do the workers that train them."""

    def __init__(self, recipe: Recipe, data: Dataset, like: Trainer | None = None) -> None:
        """`like` is a trainer on the same data, whose inputs are reused where they can be."""
        self.recipe, options = recipe, recipe.options
        self.options = options
        self.data = data = hold_out(data, options.validation, options.validation_seed)
        self.goal = goal_for(data.classes, positive_class(data.classes, data.train.y))
        self.scaling = [options.model, *(getattr(options, name) for name in TRANSFORM_OPTIONS)]
        reuse = like is not None and like.scaling == self.scaling
        self.trainees: list[Trainee] = (
            like.trainees if like and reuse else list(trainees(recipe, data, self.goal))
        )
        self.splits = [s for s in SPLITS if s in data.splits or s in self.trainees[0].splits]
        self.has_chances = self.build(0)[0].has_chances(data.train.x[:2])
        self.metric = self.goal.judged_by("prefixes" in data.about, self.has_chances)

    @property
    def is_small(self) -> bool:
        """Whether training is likely to be over sooner than a fresh interpreter has started."""
        return sum(trainee.splits["train"].x.size for trainee in self.trainees) < 100_000

    @cached_property
    def is_random(self) -> bool:
        """The options' word that seeds change nothing is put to the test, for edited lessons."""
        if self.options.is_random():
            return True
        models = [self.build(seed)[0].model for seed in (0, 1)]
        for model in models:
            with suppress(Diverged):  # which the training itself will report
                next(model.fit(*self.trainees[0].splits["train"]))
        first, second = ([array.tobytes() for array in m.weights().values()] for m in models)
        return first != second

    def prepare(self) -> None:
        self.build(0)[0].model.prepare(*self.trainees[0].splits["train"])

    def build(self, seed: int, weights: Sequence[Arrays] = ()) -> list[Member]:
        columns, members = category_counts(self.data.about.get("columns", [])), []
        for number, trainee in enumerate(self.trainees):
            examples = len(trainee.splits["train"].y)
            model = self.recipe.build(trainee.shape, self.goal, columns, examples, seed, number)
            if weights:
                model.load(weights[number])
            votes, raw = trainee.fold.votes, self.recipe.reads_columns
            members.append(Member(model, trainee.steps, self.goal, votes, raw))
        return members

    def fit(
        self, seed: int, report: Callable[[int, Row], None] | None = None, snapshots: bool = False
    ) -> Trained:
        members, patience = self.build(seed), self.options.patience
        models, watched = [member.model for member in members], self.splits[:2][-1]
        result, best = Trained(seed, [m.weights() for m in models]), Best(self.goal.negligible)
        history = [(0, result.weights[0])]
        splits = [trainee.splits["train"] for trainee in self.trainees]
        held_out = [trainee.splits.get("validation") for trainee in self.trainees]
        for epochs in models[0].fit_together(models, splits, held_out):
            number, outcome = max(e.number for e in epochs), self.measure(members, watched)
            if not math.isfinite(outcome.loss + sum(epoch.loss for epoch in epochs)):
                raise Diverged(f"the loss is no longer a finite number in epoch {number}")
            result.curve.append(self._row(epochs, watched, outcome) | _line(members))
            if report:
                report(seed, result.curve[-1])
            if snapshots:
                history = history[::2] if len(history) > 4 * MAX_SNAPSHOTS else history
                history.append((number, models[0].weights()))
            if not patience or best.is_beaten(number, outcome.loss, self._accuracy(outcome)):
                result.weights, result.epoch = [model.weights() for model in models], number
            stop = Counter(e.stop for e in epochs).most_common()[0][0]
            ended = all(epoch.stop for epoch in epochs)
            if ended or (patience and number - best.last_gain >= patience):
                # A model's own reason speaks of its last weights, which may not be those kept.
                own = stop if ended and result.epoch == number else None
                result.stopped = own or "no gain on validation data"
                break
        if snapshots:
            history = [entry for entry in history if entry[0] < result.epoch]
            history = history[:: math.ceil(len(history) / MAX_SNAPSHOTS) or 1]
            result.snapshots = {**dict(history), result.epoch: result.weights[0]}
            result.trace = models[0].trace()
        return result

    def measure(self, members: Sequence[Member], split: str) -> Outcome:
        """With folds, each member answers for its own validation rows, and all for the rest."""
        pairs, rows = list(zip(members, self.trainees, strict=True)), self.rows(split)
        x, y = self.data.splits["train" if self._out_of_fold(split) else split]
        if self._out_of_fold(split):
            parts = [(m, t.fold.held, t.splits[split].x) for m, t in pairs if len(t.fold.held)]
            scored = [(m, y[held], m.model.scores(inputs)) for m, held, inputs in parts]
            order = np.argsort(np.concatenate([held for _, held, _ in parts]))
            answers = np.concatenate([m.answers(scores) for m, _, scores in scored])[order]
        else:
            scored = [
                (m, y[rows], m.scores(x[rows]))
                if self.data.folds
                else (m, y[rows], m.model.scores(t.splits[split].x[rows]))
                for m, t in pairs
                if m.votes
            ]
            answers = np.asarray(sum(m.answers(scores) for m, _, scores in scored)) / len(scored)
        losses = [m.model.loss(s, self.goal.for_model(truth, m.steps)) for m, truth, s in scored]
        loss = np.average(losses, weights=[len(scores) for *_, scores in scored])
        return Outcome(float(loss), y[rows], answers)

    def _out_of_fold(self, split: str) -> bool:
        return split == "validation" and bool(self.data.folds)

    def rows(self, split: str) -> np.ndarray | slice:
        """Those that `measure` scores. Out of fold, they are rows of the training split."""
        if self._out_of_fold(split):
            return np.sort(np.concatenate([trainee.fold.held for trainee in self.trainees]))
        stride = math.ceil(len(self.data.train.y) / MOST_TRAINING_SCORED)
        return slice(None, None, stride if split == "train" else 1)

    def origin(self, split: str) -> Origin | None:
        origin = self.data.origins.get("train" if self._out_of_fold(split) else split)
        return origin and origin.take(self.rows(split))

    def _accuracy(self, validated: Outcome) -> float:
        """What early stopping looks at before the loss: nothing, if the run is judged by a loss."""
        balanced = getattr(self.options, "class_weights", None) == "balanced"
        if not balanced and self.metric != "accuracy":
            return 0.0
        credits = self.goal.credits(validated.y, validated.answers, False, ranked=False)
        return float(credits["balanced_accuracy" if balanced else "accuracy"].mean())

    def _row(self, epochs: Sequence[Epoch], watched: str, outcome: Outcome) -> Row:
        row = {"epoch": max(epoch.number for epoch in epochs)} | _mean(
            {"train_loss": e.loss} | ({} if e.accuracy is None else {"train_accuracy": e.accuracy})
            for e in epochs
        )
        row[f"{watched}_loss"] = outcome.loss
        predicted = self.goal.predicted(outcome.answers)
        row[f"{watched}_{self.goal.shown}"] = self.goal.progress(outcome.y, predicted)
        return row | _mean(epoch.notes for epoch in epochs)


def _line(members: Sequence[Member]) -> Row:
    """w1, w2 and b, if the model is one line in the plane."""
    layer = first_layer(members) if members[0].model.is_linear else None
    if layer is None or layer[0].shape != (1, 2):
        return {}
    return {"w1": float(layer[0][0, 0]), "w2": float(layer[0][0, 1]), "b": float(layer[1][0])}


def _mean(rows: Iterable[Row]) -> Row:
    first, *rest = rows
    return {key: (sum(r[key] for r in rest) + first[key]) / (1 + len(rest)) for key in first}
