"""Trains all seeds of a run side by side, and scores each on every split."""

from dataclasses import dataclass, replace

import numpy as np

from perceptlab.base.npz import Arrays
from perceptlab.base.workers import one_thread, side_by_side
from perceptlab.training.goals import interval
from perceptlab.training.progress import Progress
from perceptlab.training.trainer import Outcome, Trained, Trainer

PERIODS = 5  # into which validation rows that are split by time are cut


@dataclass(frozen=True)
class Scored:
    """How one seed did on one split."""

    loss: float
    predicted: np.ndarray
    credits: Arrays


@dataclass(frozen=True)
class Finished:
    trained: Trained
    scored: dict[str, Scored]
    calibration: Arrays
    outcomes: dict[str, Outcome]  # in full for the first seed alone, which the figures show


def score(trainer: Trainer, outcome: Outcome, ranked: bool = True) -> Scored:
    credits = trainer.goal.credits(outcome.y, outcome.answers, trainer.has_chances, ranked)
    return Scored(outcome.loss, trainer.goal.predicted(outcome.answers), credits)


def _calibration(trainer: Trainer, outcomes: dict[str, Outcome]) -> Arrays:
    """Set on the validation rows. The test rows only show how well an interval did."""
    if not (held := outcomes.get("validation")):
        return {}
    period, origin = None, trainer.origin("validation")
    if origin and trainer.data.is_in_time:
        stretch = origin.draw - origin.draw.min()
        period = stretch * PERIODS // (stretch.max() + 1)
    found = trainer.goal.calibration(held.y, held.answers, trainer.has_chances, period)
    if "reach" in found and (test := outcomes.get("test")):
        low, high = interval(test.answers, found).T
        found["covered"] = np.array(np.mean((low <= test.y) & (test.y <= high)))
    return found


def train_seeds(
    trainer: Trainer, progress: Progress | None = None, snapshots: bool = False
) -> list[Finished]:
    options = trainer.options
    seeds = options.seeds if trainer.is_random else options.seeds[:1]

    def train(seed: int) -> Finished:
        with one_thread():
            first = seed == seeds[0]
            trained = trainer.fit(seed, progress.epoch if progress else None, snapshots and first)
            members = trainer.build(seed, trained.weights)  # as `predict` will rebuild them
            outcomes = {split: trainer.measure(members, split) for split in trainer.splits}
        if progress:
            progress.finish(seed, int(trained.curve[-1]["epoch"]), trained.stopped)
        scored = {split: score(trainer, o, split != "train") for split, o in outcomes.items()}
        return Finished(trained, scored, _calibration(trainer, outcomes), outcomes if first else {})

    trainer.prepare()
    done = side_by_side(train, seeds, apart=options.shares_cores(), brief=trainer.is_small)
    if trainer.is_random:
        return done
    return [replace(done[0], trained=replace(done[0].trained, seed=s)) for s in options.seeds]
