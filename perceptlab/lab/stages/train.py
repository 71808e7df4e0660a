"""Trains all seeds of a run, and saves the models with how they did on each split."""

import platform
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_info

from perceptlab.base.files import digest
from perceptlab.base.npz import Arrays, write_archive
from perceptlab.base.spec import Spec
from perceptlab.base.workers import side_by_side
from perceptlab.data.dataset import Dataset, read_dataset
from perceptlab.data.splitting import hold_out
from perceptlab.data.transforms import transform, unscaled
from perceptlab.errors import Diverged, LabError
from perceptlab.kit.recipes import load_recipe
from perceptlab.lab.layout import Lab
from perceptlab.training.boundaries import is_planar, trace_boundaries
from perceptlab.training.progress import Progress
from perceptlab.training.trainer import Trained, Trainer, one_thread


def train_run(lab: Lab, name: str, spec: Spec, quiet: bool = False) -> None:
    recipe = load_recipe(lab.root, spec)
    options = recipe.options
    try:
        with one_thread():
            data = read_dataset(lab.dataset(options.dataset))
            data = hold_out(data, options.validation, options.validation_seed)
            trainer = Trainer(recipe, data)
            progress = None if quiet else Progress(name, options.epochs)
            trained = train_seeds(trainer, progress, snapshots=is_planar(data))
            _save(lab, name, spec, data, trainer, trained)
    except Diverged as error:
        fix = f"Lower `lr` (now {options.lr})" if hasattr(options, "lr") else "Take smaller steps"
        raise LabError(f"runs.{name} diverged: {error.message}. {fix}.") from None
    except LabError as error:
        raise LabError(f"runs.{name}: {error.message}") from None


def distinct_seeds(options: Any) -> list[int]:
    return list(options.seeds if options.is_random() else options.seeds[:1])


def train_seeds(
    trainer: Trainer, progress: Progress | None = None, snapshots: bool = False
) -> list[Trained]:
    options = trainer.options
    seeds = distinct_seeds(options)

    def train(seed: int) -> Trained:
        with one_thread():
            result = trainer.fit(
                seed, progress.epoch if progress else None, snapshots and seed == seeds[0]
            )
        if progress:
            progress.finish(seed, int(result.curve[-1]["epoch"]), result.stopped)
        return result

    trained = side_by_side(train, seeds, apart=options.shares_cores(), brief=trainer.is_small)
    return trained if options.is_random() else [replace(trained[0], seed=s) for s in options.seeds]


def _save(
    lab: Lab, name: str, spec: Spec, data: Dataset, trainer: Trainer, trained: list[Trained]
) -> None:
    def score(result: Trained) -> dict[str, tuple[float, np.ndarray]]:
        model = trainer.build(result.seed, result.weights)  # as `predict` will rebuild it
        outcomes = {split: trainer.measure(model, split) for split in trainer.splits}
        return {split: (o.loss, o.predicted.astype(np.int32)) for split, o in outcomes.items()}

    large = (
        trainer.splits["train"].x.size > 1_000_000
    )  # or starting workers costs more than it saves
    scored = side_by_side(score, trained, apart=large and trainer.options.shares_cores())
    folders: dict[str, Arrays] = {
        split: {
            "y": y,
            "losses": np.array([seed[split][0] for seed in scored]),
            "predicted": np.stack([seed[split][1] for seed in scored]),
        }
        for split, (_, y) in trainer.splits.items()
    }

    # Figures import no model, so whatever they show of the first seed is worked out here.
    first = trainer.build(trained[0].seed, trained[0].weights)
    scores = trainer.measure(first, "test").scores
    if (chances := first.probabilities(scores)) is not None:
        folders["test"]["probability"] = chances.max(1)
    ranked = np.sort(np.column_stack([scores, 0 * scores]) if scores.shape[1] == 1 else scores)
    folders["test"]["margin"] = ranked[:, -1] - ranked[:, -2]
    if layer := first.first_layer():
        folders["layer"] = dict(zip("wb", unscaled(trainer.steps, *layer), strict=True))
    if "alpha" in trained[0].weights:
        folders["layer"]["alpha"] = trained[0].weights["alpha"]
    blas = (pool.get("architecture") for pool in threadpool_info() if "numpy" in pool["filepath"])
    environment = {
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
        "blas": next(filter(None, blas), "unknown"),
        **first.environment(),
    }
    about = {
        "classes": data.classes,
        "seeds": [result.seed for result in trained],
        "shape": trainer.shape,
        "specs": {"data": data.about["spec"], "train": asdict(spec)},
        "inputs": data.about.get("inputs", {}),
    }
    outcomes = {
        "random": trainer.options.is_random(),
        "linear": first.is_linear,
        "environment": environment,
        "weights": digest(*(a.tobytes() for result in trained for a in result.weights.values())),
        "fingerprints": {split: data.fingerprint(split) for split in data.splits},
        "notes": data.about.get("notes", []),
        "curves": [result.curve for result in trained],
        "stopped": [
            {"seed": r.seed, "epochs": r.curve[-1]["epoch"], "kept": r.epoch, "reason": r.stopped}
            for r in trained
        ],
    }
    if trained[0].snapshots:
        folders["boundary"] = trace_boundaries(first, trainer.steps, data, trained[0].snapshots)
        folders["hidden"] = first.hidden_view(transform(trainer.steps, folders["boundary"]["x"]))
    if trace := trained[0].trace:
        w, b = unscaled(trainer.steps, trace["w"], trace["b"])
        folders["trace"] = trace | {"x": data.train.x[trace["row"]], "w": w, "b": b}
    write_archive(lab.outcomes(name), about | outcomes, folders)

    intake: dict[str, Any] = {
        key: data.about[key]
        for key in ("columns", "photos", "habits", "levels")
        if key in data.about
    }
    intake |= {"stored_shape": data.train.x.shape[1:], "stored_type": data.train.x.dtype.name}
    accuracies = np.mean(folders["test"]["predicted"] == data.test.y, axis=1).tolist()
    weights = {f"seed {result.seed}": result.weights for result in trained}
    write_archive(
        lab.model(name),
        about | intake | {"test_accuracy": accuracies},
        {"transform": trainer.steps, **weights},
    )
