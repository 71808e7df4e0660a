"""Trains on a table in memory, with the pipeline's own code, and gives the model file's bytes."""

import json
import tempfile
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from perceptlab.base.spec import Spec
from perceptlab.data.readers.frames import IN_MEMORY, Frame
from perceptlab.data.readers.given import given_dataset
from perceptlab.data.readers.options import FileOptions
from perceptlab.errors import Diverged, LabError, suggest
from perceptlab.kit.choosing import Chooser
from perceptlab.kit.recipes import load_recipe
from perceptlab.options.validation import validate
from perceptlab.training.run import train_seeds
from perceptlab.training.stored import write_model
from perceptlab.training.threads import borrowed_threads
from perceptlab.training.trainer import Trainer

# The keys of a `files` entry that mean something where there is no file.
DATA_KEYS = (
    *("group", "time", "ignore", "types", "folds", "validation", "test_share", "seed"),
    *("missing", "keep_case", "decimal", "dates"),
)


class Targets(NamedTuple):
    name: str
    y: np.ndarray  # positions in `labels`, or numbers
    labels: list[str] | None


class Fitted(NamedTuple):
    content: bytes  # of model.npz
    notes: list[str]  # what reading the data turned up


def fit(frame: Frame, targets: Targets, given: Mapping[str, Any], root: Path, where: str) -> Fitted:
    """`given` mixes the keys of a run and of its data. `root` may have a folder of plugins."""
    spec, options = _checked(given, targets, root, where)
    data = given_dataset(frame, targets.y, targets.labels, options)
    specs = {"data": asdict(Spec(options=options.model_dump())), "train": asdict(spec)}
    recipe = load_recipe(root, spec)
    with borrowed_threads(recipe), tempfile.TemporaryDirectory(prefix="perceptlab-") as scratch:
        trainer, file = Trainer(recipe, data), Path(scratch, "model.npz")
        try:
            write_model(file, trainer, train_seeds(trainer), specs)
        except Diverged as error:
            raise LabError(f"{where} diverged: {error.message}. Lower `lr`.") from None
        return Fitted(file.read_bytes(), data.about["notes"])


def _checked(
    given: Mapping[str, Any], targets: Targets, root: Path, where: str
) -> tuple[Spec, FileOptions]:
    given = json.loads(json.dumps(given, default=_plain))  # as params.yaml would have them
    run = {key: value for key, value in given.items() if key not in DATA_KEYS}
    plugins, declared = Chooser(root).run(run, where)
    known = {*declared.model_fields, *DATA_KEYS} - {"dataset", "validation_seed"}
    for key in sorted(given.keys() - known):
        raise LabError(f"{where}.{key}: not an option of {run['model']}. {suggest(key, known)}")
    checked = validate(declared, {"dataset": str(IN_MEMORY), "seeds": [0], **run}, where)
    task = "regression" if targets.labels is None else "classification"
    entry = {"path": str(IN_MEMORY), "target": targets.name, "task": task, "test_share": 0.0}
    entry |= {key: given[key] for key in DATA_KEYS if key in given}
    return Spec({where: run}, checked.model_dump(), plugins), validate(FileOptions, entry, where)


def _plain(value: Any) -> Any:
    """Searches draw NumPy's numbers, and columns are often listed by a frame's own index."""
    if isinstance(value, range | set):
        return sorted(value)
    return value.tolist() if hasattr(value, "tolist") else repr(value)
