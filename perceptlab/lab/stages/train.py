"""Trains one run, and writes models/RUN."""

from dataclasses import asdict

from perceptlab.base.spec import Spec
from perceptlab.base.workers import one_thread
from perceptlab.data.dataset import read_dataset
from perceptlab.errors import Diverged, LabError
from perceptlab.kit.recipes import load_recipe
from perceptlab.lab.layout import Lab
from perceptlab.training.boundaries import is_planar
from perceptlab.training.outcomes import write_outcomes
from perceptlab.training.progress import Progress
from perceptlab.training.run import train_seeds
from perceptlab.training.stored import write_model
from perceptlab.training.trainer import Trainer


def train_run(lab: Lab, name: str, spec: Spec, quiet: bool = False) -> None:
    recipe = load_recipe(lab.root, spec)
    options = recipe.options
    try:
        with one_thread():
            data = read_dataset(lab.dataset(options.dataset))
            trainer = Trainer(recipe, data)
            progress = None if quiet else Progress(name, options.epochs)
            seeds = train_seeds(trainer, progress, snapshots=is_planar(data))
            specs = {"data": data.about["spec"], "train": asdict(spec)}
            write_outcomes(lab.outcomes(name), trainer, seeds, specs)
            write_model(lab.model(name), trainer, seeds, specs)
    except Diverged as error:
        fix = f"Lower `lr` (now {options.lr})" if hasattr(options, "lr") else "Take smaller steps"
        raise LabError(f"runs.{name} diverged: {error.message}. {fix}.") from None
    except LabError as error:
        raise LabError(f"runs.{name}: {error.message}") from None
