"""A data set in memory and on disk."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from perceptlab.base.files import digest
from perceptlab.base.npz import Archive, write_archive
from perceptlab.errors import LabError

SPLITS = ("train", "validation", "test")


class Split(NamedTuple):
    x: np.ndarray  # [examples, features], or images [examples, (channels,) height, width]
    y: np.ndarray  # [examples], each a position in Dataset.classes

    def take(self, rows: np.ndarray | slice) -> "Split":
        return Split(self.x[rows], self.y[rows])


@dataclass(frozen=True)
class Dataset:
    """What a data set plugin returns. Images of type uint8 are read as pixels from 0 to 255."""

    train: Split
    test: Split
    classes: list[str]
    validation: Split | None = None
    about: dict[str, Any] = field(default_factory=dict)  # JSON that travels with the model
    parts: np.ndarray | None = None  # for each row of a user's file, its position in SPLITS

    def __post_init__(self) -> None:
        for name, (x, y) in self.splits.items():
            labels = np.asarray(y).astype(np.int64 if np.asarray(y).dtype.kind in "biu" else float)
            object.__setattr__(self, name, Split(np.asarray(x), labels))

    @property
    def splits(self) -> dict[str, Split]:
        return {name: split for name in SPLITS if (split := getattr(self, name)) is not None}

    @property
    def is_images(self) -> bool:
        return self.train.x.ndim > 2

    def fingerprint(self, name: str) -> dict[str, str]:
        """Identifies a split's examples, so that results on different ones are never compared."""
        x, y = map(np.ascontiguousarray, self.splits[name])
        inputs = self.about.get("fingerprints", {}).get(name) or {"inputs": digest(x)}
        return {"labels": digest(y), **inputs}

    def check(self, where: str) -> None:
        """Refuse a data set that no model could learn from."""
        if len(self.classes) < 2:
            raise LabError(f"{where}: a data set needs at least two classes.")
        for name, (x, y) in self.splits.items():
            if not len(y) or len(x) != len(y) or y.ndim != 1 or not 2 <= x.ndim <= 4:
                raise LabError(
                    f"{where}: the {name} split has x of shape {x.shape} and y of shape {y.shape}."
                    " It needs at least one example, and one label for each."
                )
            if x.shape[1:] != self.train.x.shape[1:]:
                raise LabError(f"{where}: {name} and train examples must have the same shape.")
            if y.dtype.kind not in "iu" or y.min() < 0 or y.max() >= len(self.classes):
                raise LabError(f"{where}: labels must be whole numbers below {len(self.classes)}.")
            if "columns" not in self.about and not np.isfinite([x.min(), x.max()]).all():
                raise LabError(f"{where}: the {name} split holds NaN or infinity. Replace them.")

    def save(self, path: Path, **about: Any) -> None:
        folders = {name: split._asdict() for name, split in self.splits.items()}
        folders["source"] = {} if self.parts is None else {"parts": self.parts}
        write_archive(
            path, {**self.about, **about, "classes": list(map(str, self.classes))}, folders
        )


def read_dataset(path: Path) -> Dataset:
    archive = Archive(path)
    splits: dict[str, Any] = {name: Split(**arrays) for name in SPLITS if (arrays := archive[name])}
    return Dataset(**splits, classes=archive.about["classes"], about=archive.about)
