"""A trained run, loaded to predict with.

from perceptlab.kit.recipes import load_recipe
from perceptlab.kit.recipes import load_recipe
from perceptlab.kit.recipes import load_recipe
from perceptlab.saved import load

model = load("customers")
model.predict("new_customers.csv").labels
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from perceptlab.base.npz import Archive
from perceptlab.base.spec import Spec
from perceptlab.base.texttables import some
from perceptlab.data.dataset import SPLITS
from perceptlab.data.readers.unlabelled import Unlabelled, read_unlabelled
from perceptlab.data.transforms import transform
from perceptlab.errors import LabError
from perceptlab.kit.recipes import load_recipe
from perceptlab.lab.inputs import input_digest
from perceptlab.lab.layout import Lab
from perceptlab.lab.params import require_run
from perceptlab.lab.revisions import Workspace
from perceptlab.training.model import decide
from perceptlab.training.trainer import one_thread

ROWS_AT_ONCE = 1 << 16  # a multiple of the models' own pieces, so the sums are those of training


@dataclass(frozen=True)
class Predictions:
    labels: list[str]
    probabilities: np.ndarray | None  # [rows, classes], if the model has them
    source: Unlabelled = field(repr=False)

    def tables(self, classes: list[str]) -> Iterator[Iterable[Sequence[object]]]:
        """The header, and then the rows a piece at a time."""
        chances = (
            np.empty((len(self.labels), 0)) if self.probabilities is None else self.probabilities
        )
        named = (f"probability_{name}" for name in classes[: chances.shape[1]])
        yield [[*self.source.beside, "prediction", *named]]
        for start in range(0, len(self.labels), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            text = (cells[rows] for cells in (*self.source.beside.values(), self.labels))
            yield zip(*text, *chances[rows].T.astype(float).round(6).tolist(), strict=True)


class SavedModel:
    def __init__(self, lab: Lab, run: str, seed: int | None = None, allow_stale: bool = False):
        workspace = Workspace(lab)
        if not allow_stale:
            require_run(workspace.params(), run)
        archive = Archive(lab.model(run))
        self.lab, self.run, self.about = lab, run, archive.about
        self.classes: list[str] = self.about["classes"]
        if not allow_stale and (changes := workspace.changes(self.about)):
            raise LabError(
                f"The model of {run} is out of date: {some(changes)} changed since it was trained. "
                "Run `make`, or use it as it is with --allow-stale."
            )
        self.seed: int = self.about["seeds"][0] if seed is None else seed
        if self.seed not in self.about["seeds"]:
            raise LabError(f"{run} has no seed {seed}. It has {self.about['seeds']}.")
        self.test_accuracy: float = self.about["test_accuracy"][
            self.about["seeds"].index(self.seed)
        ]
        spec = Spec(**self.about["specs"]["train"])
        on_cpu = {key: "cpu" if key == "device" else value for key, value in spec.options.items()}
        # Format 1 had one loss for networks, and did not name it.
        plugins = spec.plugins | {
            "loss": spec.plugins.get("loss", "perceptlab.losses.cross_entropy")
        }
        recipe = load_recipe(lab.root, replace(spec, options=on_cpu, plugins=plugins))
        self.steps = archive["transform"]
        self.model = recipe.build(tuple(self.about["shape"]), len(self.classes), 0, self.seed)
        self.model.load(archive[f"seed {self.seed}"])

    def predict(self, source: Path | str | np.ndarray, **reading: Any) -> Predictions:
        """For a table, an NPZ or IDX file, an image, a folder of images, or an array."""
        return self.predict_read(read_unlabelled(source, self.about, **reading))

    def rows_of(self, split: str, file: Path) -> np.ndarray:
        """Which rows of the run's own table went into a split."""
        own = self.about["specs"]["data"]["options"].get("path")
        if (
            "habits" not in self.about
            or input_digest(self.lab, str(file.resolve())) != self.about["inputs"][own]
        ):
            raise LabError(f"--only needs the very table that {self.run} was trained on.")
        data = Archive(self.lab.dataset(self.about["specs"]["train"]["options"]["dataset"]))
        rows = np.flatnonzero(data["source"]["parts"] == SPLITS.index(split))
        if not len(rows):
            raise LabError(f"{file} has no {split} rows: they are in a file of their own.")
        return rows

    def predict_read(self, read: Unlabelled) -> Predictions:
        pieces = (read.x[at : at + ROWS_AT_ONCE] for at in range(0, len(read.x), ROWS_AT_ONCE))
        with one_thread():
            scores = np.concatenate([self.model.scores(transform(self.steps, x)) for x in pieces])
        labels = [self.classes[label] for label in decide(scores).tolist()]
        return Predictions(labels, self.model.probabilities(scores), read)


def load(
    run: str, lab: Path | str = ".", seed: int | None = None, allow_stale: bool = False
) -> SavedModel:
    """The model of one seed: the first, unless another is named. Never the one that tested best."""
    return SavedModel(Lab.around(lab), run, seed, allow_stale)
