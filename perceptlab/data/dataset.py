"""A data set in memory and on disk."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from perceptlab.base.files import digest
from perceptlab.base.npz import Archive, write_archive
from perceptlab.data.about import DataAbout
from perceptlab.errors import LabError

SPLITS = ("train", "validation", "test")


class Split(NamedTuple):
    x: np.ndarray  # [examples, features], or images [examples, (channels,) height, width]
    y: np.ndarray  # [examples]: positions in Dataset.classes, or numbers if there are none

    def take(self, rows: np.ndarray | slice) -> Split:
        return Split(self.x[rows], self.y[rows])


class Origin(NamedTuple):
    """Where the examples of one split of the user's data came from. Each is [examples]."""

    place: np.ndarray  # the row's position in its file, rising
    draw: np.ndarray  # rows with one number are one draw: a group, copies, or a stretch of time
    fold: np.ndarray  # 0 unless the split is cross-validated: see splitting.members

    def take(self, rows: np.ndarray | slice) -> Origin:
        return Origin(*(part[rows] for part in self))


@dataclass(frozen=True)
class Dataset:
    """What a data set plugin returns. Images of type uint8 are read as pixels from 0 to 255."""

    train: Split
    test: Split | None
    classes: list[str]  # none if the target is a number
    validation: Split | None = None
    about: DataAbout = field(default_factory=DataAbout)
    origins: dict[str, Origin] = field(default_factory=dict)  # by split, for the user's own data

    def __post_init__(self) -> None:
        for name, (x, y) in self.splits.items():
            whole = self.classes and np.asarray(y).dtype.kind in "biu"
            targets = np.asarray(y).astype(np.int64 if whole else float)
            object.__setattr__(self, name, Split(np.asarray(x), targets))

    @property
    def splits(self) -> dict[str, Split]:
        return {name: split for name in SPLITS if (split := getattr(self, name)) is not None}

    @property
    def is_images(self) -> bool:
        return self.train.x.ndim > 2

    @property
    def folds(self) -> int:
        """Into how many parts `train` is cut for cross-validation; 0 if it is not."""
        return self.about["splitting"]["folds"] if "splitting" in self.about else 0

    @property
    def is_in_time(self) -> bool:
        """Whether the held-out rows come after those that are trained on."""
        return "splitting" in self.about and self.about["splitting"]["by"] == "time"

    def fingerprint(self, name: str) -> dict[str, str]:
        """Identifies a split's examples."""
        x, y = map(np.ascontiguousarray, self.splits[name])
        return {"labels": digest(y), "inputs": digest(x)}

    def check(self, where: str) -> None:
        """Refuse a data set that no model could learn from."""
        if len(self.classes) == 1:
            raise LabError(f"{where}: a data set needs at least two classes, or none for numbers.")
        for name, (x, y) in self.splits.items():
            if not len(y) or len(x) != len(y) or y.ndim != 1 or not 2 <= x.ndim <= 4:
                raise LabError(
                    f"{where}: the {name} split has x of shape {x.shape} and y of shape {y.shape}."
                    " It needs at least one example, and one label for each."
                )
            if x.shape[1:] != self.train.x.shape[1:]:
                raise LabError(f"{where}: {name} and train examples must have the same shape.")
            if self.classes and (
                y.dtype.kind == "f" or y.min() < 0 or y.max() >= len(self.classes)
            ):
                raise LabError(f"{where}: labels must be whole numbers below {len(self.classes)}.")
            ends = [y.min(), y.max(), *([] if "columns" in self.about else [x.min(), x.max()])]
            if not np.isfinite(ends).all():
                raise LabError(f"{where}: the {name} split holds NaN or infinity. Replace them.")

    def save(self, path: Path, spec: dict[str, Any]) -> None:
        folders = {name: split._asdict() for name, split in self.splits.items()}
        folders |= {f"{name} origin": origin._asdict() for name, origin in self.origins.items()}
        about = {**self.about, "spec": spec, "classes": list(map(str, self.classes))}
        write_archive(path, about, folders)


def read_dataset(path: Path) -> Dataset:
    archive = Archive(path)
    splits: Any = {name: Split(**arrays) if (arrays := archive[name]) else None for name in SPLITS}
    origins = {name: Origin(**arrays) for name in SPLITS if (arrays := archive[f"{name} origin"])}
    about = cast(DataAbout, archive.about)
    return Dataset(**splits, classes=archive.about["classes"], about=about, origins=origins)
