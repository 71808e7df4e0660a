"""A seed's model is an ensemble: a member for each fold, or just the one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from perceptlab.base.npz import Arrays
from perceptlab.data.dataset import Dataset, Split
from perceptlab.data.splitting import Fold, folds_of
from perceptlab.data.transforms import fit_transform, input_shape, transform, unscaled
from perceptlab.training.goals import Goal
from perceptlab.training.model import Model
from perceptlab.training.recipe import Recipe

ROWS_AT_ONCE = 1 << 16  # a multiple of the models' own pieces, so the sums are always the same
ENCODING = "gaps", "categories", "codes"  # the steps that say what each input of a table is


@dataclass(frozen=True)
class Trainee:
    """One member's share of the data, scaled by what it trains on and by nothing else."""

    fold: Fold
    steps: Arrays
    shape: tuple[int, ...]
    splits: dict[str, Split]  # as the model takes them


def trainees(recipe: Recipe, data: Dataset, goal: Goal) -> Iterator[Trainee]:
    for fold in folds_of(data):
        own = data
        if data.folds:
            held = data.train.take(fold.held) if len(fold.held) else None
            own = replace(data, train=data.train.take(fold.train), validation=held, test=None)
        steps = {} if recipe.reads_columns else fit_transform(own, recipe.options)
        shape = input_shape(steps, own.train.x)
        as_bytes = steps.keys() == {"brightest"} and recipe.build(shape, goal).reads_bytes
        as_stored = as_bytes or recipe.reads_columns
        steps |= goal.fit_targets(own.train.y)
        splits = {
            name: Split(
                x.reshape(-1, *shape) if as_stored else transform(steps, x),
                goal.for_model(y, steps),
            )
            for name, (x, y) in own.splits.items()
        }
        yield Trainee(fold, steps, shape, splits)


@dataclass(frozen=True)
class Member:
    model: Model
    steps: Arrays
    goal: Goal
    votes: bool  # else it served only to validate
    reads_columns: bool

    def inputs(self, stored: np.ndarray) -> np.ndarray:
        return stored if self.reads_columns else transform(self.steps, stored)

    def scores(self, stored: np.ndarray) -> np.ndarray:
        pieces = (stored[at : at + ROWS_AT_ONCE] for at in range(0, len(stored), ROWS_AT_ONCE))
        return np.concatenate([self.model.scores(self.inputs(piece)) for piece in pieces])

    def answers(self, scores: np.ndarray) -> np.ndarray:
        return self.goal.answers(scores, self.model.probabilities(scores), self.steps)

    def acts_linearly(self, stored: np.ndarray) -> bool:
        """Whether its first layer alone predicts as it does. After an edit, it may not."""
        if not (self.model.is_linear and (layer := self.model.first_layer())):
            return False
        z = self.inputs(stored).reshape(len(stored), -1) @ layer[0].T + layer[1]
        answers = self.goal.answers(z, None, self.steps), self.answers(self.scores(stored))
        line, model = map(self.goal.predicted, answers)
        return bool(np.isclose(line, model, 1e-3, 1e-3 * model.std()).mean() > 0.98)

    def has_chances(self, stored: np.ndarray) -> bool:
        """Whether its answers are probabilities, as seen on some examples."""
        return self.model.probabilities(self.scores(stored)) is not None


def averaged(members: Sequence[Member], stored: np.ndarray) -> np.ndarray:
    """The ensemble's answers for examples as the data set stores them."""
    voters = [member for member in members if member.votes]
    return np.asarray(sum(m.answers(m.scores(stored)) for m in voters)) / len(voters)


def first_layer(members: Sequence[Member]) -> tuple[np.ndarray, np.ndarray] | None:
    """In the data's own units: the mean of linear members, or else the first member's."""
    linear = members[0].model.is_linear
    voters = [member for member in members if member.votes] if linear else members[:1]
    encodings = {np.hstack([m.steps.get(key, []) for key in ENCODING]).tobytes() for m in voters}
    layers = []
    for member in voters:
        if len(encodings) > 1 or (layer := member.model.first_layer()) is None:
            return None
        w, b = unscaled(member.steps, *layer)
        if linear and "target_scale" in member.steps:
            w, b = w * member.steps["target_scale"], member.goal.answers(b, None, member.steps)
        layers.append((w, b))
    return np.mean([w for w, _ in layers], 0), np.mean([b for _, b in layers], 0)
