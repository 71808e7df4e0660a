"""A trained run, loaded to predict with.

from perceptlab import load

model = load("customers")
model.predict("new_customers.csv").labels
"""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from perceptlab.base.npz import Archive
from perceptlab.base.spec import Spec
from perceptlab.base.texttables import some
from perceptlab.data.dataset import read_dataset
from perceptlab.data.readers.unlabelled import Unlabelled, read_unlabelled
from perceptlab.data.splitting import folds_of
from perceptlab.errors import LabError
from perceptlab.kit.recipes import load_recipe, require_known
from perceptlab.lab.inputs import input_digest
from perceptlab.lab.layout import Lab
from perceptlab.lab.params import require_run
from perceptlab.lab.revisions import Workspace
from perceptlab.results.metrics import METRICS
from perceptlab.training.goals import decide, interval
from perceptlab.training.members import ROWS_AT_ONCE, averaged
from perceptlab.training.stored import model_about, read_members
from perceptlab.training.threads import borrowed_threads
from perceptlab.training.thresholds import choose_threshold

BLOCK = 512  # rows
HANDED_OVER = "Copy the model again: a run's model.npz, or what an estimator's `save` wrote."


@dataclass(frozen=True)
class Predictions:
    source: Unlabelled = field(repr=False)
    labels: list[str] = field(default_factory=list)  # for classes
    probabilities: np.ndarray | None = None  # [rows, classes], if the model has them
    values: np.ndarray | None = None  # [rows], for numbers
    intervals: np.ndarray | None = None  # [rows, 2]: low and high, which hold 90% of targets

    def tables(self, classes: list[str]) -> Iterator[Iterable[Sequence[object]]]:
        """The header, and then the rows a piece at a time."""
        columns: list[tuple[str, Any]] = [*self.source.beside.items()]
        columns.append(("prediction", self.labels if self.values is None else _short(self.values)))
        if self.probabilities is not None:
            names = (f"probability_{name}" for name in classes)
            columns += zip(names, self.probabilities.T.astype(float).round(6), strict=True)
        if self.intervals is not None:
            columns += zip(("low", "high"), _short(self.intervals.T), strict=True)
        yield [[name for name, _ in columns]]
        for start in range(0, len(self.source.x), ROWS_AT_ONCE):
            pieces = (cells[start : start + ROWS_AT_ONCE] for _, cells in columns)
            yield zip(*(p if isinstance(p, list) else p.tolist() for p in pieces), strict=True)


def _short(values: np.ndarray) -> np.ndarray:
    """To about eight figures."""
    scale = 10.0 ** np.maximum(7 - np.floor(np.log10(np.abs(values).clip(1e-14))), 0)
    return np.round(values * scale) / scale


def _in_whole_blocks(x: np.ndarray) -> np.ndarray:
    """A table with its last row repeated, so that no row's last digits depend on the others.

    Models score a block at a time, and matrix products round by the size of the block.
    """
    return np.pad(x, [(0, -len(x) % BLOCK), (0, 0)], "edge") if x.ndim == 2 else x


class SavedModel:
    """One seed's model in a file. `lab` is where plugins of the user's own are looked for."""

    def __init__(self, file: Path, lab: Lab, seed: int | None = None, run: str | None = None):
        archive = Archive(file) if run else Archive(file, HANDED_OVER)
        self.lab, self.run, self.about = lab, run or str(file), model_about(archive)
        self.classes, seeds = self.about["classes"], self.about["seeds"]
        self.seed = seeds[0] if seed is None else seed
        if self.seed not in seeds:
            raise LabError(f"{self.run} has no seed {seed}. It has {seeds}.")
        self.score = self.about["scores"][seeds.index(self.seed)]  # accuracy, or RMSE
        spec = Spec(**self.about["specs"]["train"])
        require_known(lab.root, spec, file)
        on_cpu = {key: "cpu" if key == "device" else value for key, value in spec.options.items()}
        self.recipe = load_recipe(lab.root, replace(spec, options=on_cpu))
        try:
            with borrowed_threads(self.recipe):
                self.members, self.calibration = read_members(archive, self.recipe, self.seed)
        except (KeyError, ValidationError) as error:
            raise LabError(
                f"{file} does not fit this version of {spec.plugins['model']} "
                f"({str(error).splitlines()[0]}). Use the one that trained it, or train it again."
            ) from error
        self.goal = self.members[0].goal

    @property
    def description(self) -> str:
        metric = METRICS[self.goal.shown]
        scored = f"{metric.label} of {metric.text(self.score)} on its {self.about['scored_on']} set"
        if "covered" in self.calibration:
            scored += f", where its interval held {self.calibration['covered']:.0%} of the targets"
        return f"{self.run}, seed {self.seed}, which had an {scored}"

    def predict(
        self, source: Any, threshold: float | str | None = None, **reading: Any
    ) -> Predictions:
        """For a frame, an array, or the path of a table, NPZ, IDX, image or folder of images."""
        read = self.read(source, **reading)
        for doubt in read.doubts:
            warnings.warn(doubt, stacklevel=2)
        return self.predict_read(read, threshold)

    def read(self, source: Any, keep: Sequence[str] = (), **reading: Any) -> Unlabelled:
        return read_unlabelled(source, dict(self.about), keep, **reading)

    def predict_read(self, read: Unlabelled, threshold: float | str | None = None) -> Predictions:
        with borrowed_threads(self.recipe):
            answers = averaged(self.members, _in_whole_blocks(read.x))
        return self._predictions(read, answers[: len(read.x)], threshold)

    def predict_split(
        self, read: Unlabelled, file: Path, split: str, threshold: float | str | None = None
    ) -> Predictions:
        """One split's rows of the run's own table, answered as they were in evaluation."""
        own = self.about["specs"]["data"]["options"]
        source = own.get("test") if split == "test" and own.get("test") else own.get("path")
        found = input_digest(self.lab, str(file.resolve()))
        if "habits" not in self.about or found != self.about["inputs"].get(source):
            raise LabError(f"--only {split} needs the very table that {self.run} had: {source}.")
        data = read_dataset(self.lab.dataset(self.about["specs"]["train"]["options"]["dataset"]))
        if data.about["spec"] != self.about["specs"]["data"] or not data.origins:
            raise LabError(f"The rows were split again since {self.run} was trained. Run `make`.")
        if split != "validation" or not data.folds:
            if split not in data.origins:
                raise LabError(f"{self.run} has no {split} rows.")
            return self.predict_read(read.take(data.origins[split].place), threshold)
        places, pairs = data.origins["train"].place, zip(self.members, folds_of(data), strict=True)
        parts = [(member, places[fold.held]) for member, fold in pairs if len(fold.held)]
        with borrowed_threads(self.recipe):
            answers = np.concatenate([m.answers(m.scores(read.take(rows).x)) for m, rows in parts])
        rows = np.concatenate([rows for _, rows in parts])
        return self._predictions(read.take(np.sort(rows)), answers[np.argsort(rows)], threshold)

    def _predictions(
        self, read: Unlabelled, answers: np.ndarray, threshold: float | str | None
    ) -> Predictions:
        with borrowed_threads(self.recipe):
            has_chances = self.members[0].has_chances(read.x[:1])
        if threshold is not None and not (has_chances and len(self.classes) == 2):
            raise LabError("--threshold is for two classes, and a model that has probabilities.")
        if not self.classes:
            ends = interval(answers, self.calibration) if self.calibration else None
            return Predictions(read, values=answers[:, 0], intervals=ends)
        chosen, positive = decide(answers), self.goal.positive
        if threshold is not None:
            cut = choose_threshold(threshold, self.classes[positive], self.calibration)
            chosen = np.where(answers[:, positive] >= cut.value, positive, 1 - positive)
            read = replace(read, notes=[*read.notes, cut.note])
        labels = [self.classes[label] for label in chosen.tolist()]
        return Predictions(read, labels, answers if has_chances else None)


def plugin_home(*places: Path | str) -> Lab:
    """The lab around the first of these that has one. Else the last, which need not be a lab."""
    places = places or (".",)
    for place in places:
        with suppress(LabError):
            return Lab.around(place)
    return Lab(Path(places[-1]).resolve())


def is_file_name(run: str) -> bool:
    """No run has a dot or a slash in its name."""
    return "." in run or "/" in run


def load(
    run: str | Path, lab: Path | str = ".", seed: int | None = None, allow_stale: bool = False
) -> SavedModel:
    """A run's model, or a model file's. The seed is the first, never the one that tested best."""
    if isinstance(run, Path) or is_file_name(run):
        if not Path(run).is_file():
            raise LabError(f"{run} does not exist.")
        return SavedModel(Path(run), plugin_home(Path(run).parent, lab), seed)
    workspace = Workspace(Lab.around(lab))
    if not allow_stale:
        require_run(workspace.params(), run)
        if changes := workspace.changes(Archive(workspace.lab.model(run)).about):
            raise LabError(
                f"The model of {run} is out of date: {some(changes)} changed since it was trained. "
                "Run `make`, or use it as it is with --allow-stale."
            )
    return SavedModel(workspace.lab.model(run), workspace.lab, seed, run)
