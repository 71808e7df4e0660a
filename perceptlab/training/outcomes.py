"""outcomes.npz: all that evaluation and figures need of a run, so that they import no model."""

import platform
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info

from perceptlab.base.files import digest
from perceptlab.base.npz import Arrays, write_archive
from perceptlab.data.transforms import unscaled
from perceptlab.training.about import RunAbout, Specs
from perceptlab.training.boundaries import trace_boundaries
from perceptlab.training.members import Member, first_layer
from perceptlab.training.probing import probe_columns
from perceptlab.training.run import Finished
from perceptlab.training.stored import made
from perceptlab.training.trainer import Trainer


def write_outcomes(path: Path, trainer: Trainer, seeds: list[Finished], specs: Specs) -> None:
    data, first, trained = trainer.data, seeds[0].trained, [seed.trained for seed in seeds]
    members = trainer.build(first.seed, first.weights)
    weights = (a.tobytes() for seed in trained for member in seed.weights for a in member.values())
    about: RunAbout = {
        **made(trainer, seeds, specs),
        "metric": trainer.metric,
        "has_chances": trainer.has_chances,
        "random": trainer.is_random,
        "linear": members[0].acts_linearly(data.train.x[:: len(data.train.y) // 500 + 1]),
        "environment": _environment(members[0]),
        "weights": digest(*weights),
        "fingerprints": {split: data.fingerprint(split) for split in data.splits},
        "prefixes": data.about.get("prefixes", {}),
        "splitting": data.about.get("splitting"),
        "notes": data.about.get("notes", []),
        "curves": [seed.curve for seed in trained],
        "stopped": [
            {"seed": t.seed, "epochs": t.curve[-1]["epoch"], "kept": t.epoch, "reason": t.stopped}
            for t in trained
        ],
    }
    folders = _for_figures(trainer, members, seeds[0]) | probe_columns(trainer, members)
    for split in trainer.splits:
        scored = [seed.scored[split] for seed in seeds]
        folders[split] = _answers(trainer, split, seeds[0]) | {
            "losses": np.array([one.loss for one in scored]),
            "predicted": np.stack([one.predicted for one in scored]),
        }
        folders[f"{split} credits"] = {
            name: np.stack([one.credits[name] for one in scored]) for name in scored[0].credits
        }
    write_archive(path, about, folders)


def _answers(trainer: Trainer, split: str, first: Finished) -> Arrays:
    _, y, answers = first.outcomes[split]
    found = {"y": y, "guess": _guess(trainer, split)}
    if split == "train" and len(trainer.splits) > 1:
        return found
    found["answers"] = answers
    if origin := trainer.origin(split):
        found |= {"place": origin.place, "draw": origin.draw}
    if trainer.has_chances:
        found["probability"] = answers.max(1)
    ranked = np.sort(np.column_stack([answers, 0 * answers]) if answers.shape[1] == 1 else answers)
    return found | {"margin": ranked[:, -1] - ranked[:, -2]}


def _guess(trainer: Trainer, split: str) -> np.ndarray:
    """From the targets that the model knew. In time those are the earlier ones, row by row.

    The latest rows can be so unlike the rest that any constant would beat such a guess, so for
    them it is the best constant, with hindsight.
    """
    y, goal = trainer.data.train.y, trainer.goal
    if split == "test" and trainer.data.is_in_time:
        return goal.guess(trainer.data.splits[split].y)
    folds = [trainee.fold for trainee in trainer.trainees if not trainee.fold.votes]
    if split != "validation" or not folds:
        return goal.guess(y)
    guesses, each = np.zeros((len(y), goal.outputs)), np.arange(len(goal.classes))
    for fold in folds:
        guesses[fold.held] = goal.guess(np.hstack([y[fold.train], each]))  # no class is impossible
    return guesses[trainer.rows(split)]


def _for_figures(trainer: Trainer, members: list[Member], first: Finished) -> dict[str, Arrays]:
    """Whatever they show of the first seed's model."""
    member, trained, folders = members[0], first.trained, dict[str, Arrays]()
    if layer := first_layer(members):
        folders["layer"] = {"w": layer[0], "b": layer[1]}
        if len(members) == 1 and "alpha" in trained.weights[0]:
            folders["layer"]["alpha"] = trained.weights[0]["alpha"]
    train = trainer.data.train.take(trainer.trainees[0].fold.train)
    if trace := trained.trace:
        w, b = unscaled(member.steps, trace["w"], trace["b"])
        folders["trace"] = trace | {"x": train.x[trace["row"]], "w": w, "b": b}
    if trained.snapshots:
        folders["boundary"] = trace_boundaries(member, train, trained.snapshots)
        folders["hidden"] = member.model.hidden_view(member.inputs(folders["boundary"]["x"]))
    return folders


def _environment(member: Member) -> dict[str, str]:
    blas = (pool.get("architecture") for pool in threadpool_info() if "numpy" in pool["filepath"])
    return {
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
        "blas": next(filter(None, blas), "unknown"),
        **member.model.environment(),
    }
