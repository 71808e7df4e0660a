"""model.npz: every seed's members, with all that it takes to use them."""

from pathlib import Path
from typing import Any, cast

from perceptlab.base.npz import Archive, Arrays, write_archive
from perceptlab.errors import LabError
from perceptlab.training.about import Intake, Made, ModelAbout, Specs
from perceptlab.training.goals import goal_for
from perceptlab.training.members import Member
from perceptlab.training.recipe import Recipe, category_counts
from perceptlab.training.run import Finished
from perceptlab.training.trainer import Trainer


def made(trainer: Trainer, seeds: list[Finished], specs: Specs) -> Made:
    return {
        "classes": trainer.data.classes,
        "positive": trainer.goal.positive,
        "target": trainer.data.about.get("target"),
        "seeds": [seed.trained.seed for seed in seeds],
        "shape": trainer.trainees[0].shape,
        "specs": specs,
        "inputs": trainer.data.about.get("inputs", {}),
    }


def _of_member(folder: str, number: int) -> str:
    return f"{folder} member {number + 1}" if number else folder


def write_model(path: Path, trainer: Trainer, seeds: list[Finished], specs: Specs) -> None:
    data, split = trainer.data, trainer.splits[-1]
    y = seeds[0].outcomes[split].y
    intake = {key: value for key, value in data.about.items() if key in Intake.__annotations__}
    about: ModelAbout = {
        **made(trainer, seeds, specs),
        **cast(Intake, intake),
        "members": [{"shape": t.shape, "votes": t.fold.votes} for t in trainer.trainees],
        "stored_shape": data.train.x.shape[1:],
        "stored_type": data.train.x.dtype.name,
        "scored_on": split,
        "scores": [trainer.goal.progress(y, seed.scored[split].predicted) for seed in seeds],
    }
    folders = {_of_member("transform", at): t.steps for at, t in enumerate(trainer.trainees)}
    for seed in seeds:
        name = f"seed {seed.trained.seed}"
        folders |= {_of_member(name, at): w for at, w in enumerate(seed.trained.weights)}
        folders[f"{name} calibration"] = seed.calibration
    write_archive(path, about, folders)


def model_about(archive: Archive) -> ModelAbout:
    """In today's format, whichever it was written in."""
    about: Any = archive.about
    if "stored_shape" not in about:
        raise LabError(f"{archive.path} is not a model. Name a run, or its models/RUN/model.npz.")
    if about["format"] == 1:
        members = [{"shape": about["shape"], "votes": True}]
        about = about | {"members": members, "positive": 1, "target": None}
        about |= {"scored_on": "test", "scores": about["test_accuracy"]}
        about["specs"]["train"]["plugins"]["cross_entropy"] = "perceptlab.losses.cross_entropy"
    return about


def read_members(archive: Archive, recipe: Recipe, seed: int) -> tuple[list[Member], Arrays]:
    """One seed's members, and its calibration."""
    about, members = model_about(archive), []
    goal = goal_for(about["classes"], about["positive"])
    categories = category_counts(about.get("columns", []))
    for at, member in enumerate(about["members"]):
        model = recipe.build(tuple(member["shape"]), goal, categories, 0, seed, at)
        model.load(archive[_of_member(f"seed {seed}", at)])
        steps = archive[_of_member("transform", at)]
        members.append(Member(model, steps, goal, member["votes"], recipe.reads_columns))
    return members, archive[f"seed {seed} calibration"]
