"""Trains all seeds of a run side by side, and scores each on every split."""

from dataclasses import dataclass, replace

import numpy as np

from perceptlab.base.npz import Arrays
from perceptlab.base.workers import one_thread, side_by_side
from perceptlab.training.progress import Progress
from perceptlab.training.trainer import Outcome, Trained, Trainer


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
        held = outcomes.get("validation")
        calibration = trainer.goal.calibration(*held[1:], trainer.has_chances) if held else {}
        return Finished(trained, scored, calibration, outcomes if first else {})

    trainer.prepare()
    done = side_by_side(train, seeds, apart=options.shares_cores(), brief=trainer.is_small)
    if trainer.is_random:
        return done
    return [replace(done[0], trained=replace(done[0].trained, seed=s)) for s in options.seeds]
