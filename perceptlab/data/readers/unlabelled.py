"""Reads new examples into the form in which a model's training data was stored."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from perceptlab.base.files import visible_files
from perceptlab.data.about import Column, Habits
from perceptlab.data.readers import arrays, images
from perceptlab.data.readers.columns import column_names, encode_columns, plain_columns
from perceptlab.data.readers.frames import IN_MEMORY, Frame, as_frame, open_frame
from perceptlab.data.readers.opening import open_table
from perceptlab.data.readers.options import ReadOptions
from perceptlab.data.readers.photos import silhouette
from perceptlab.data.readers.quantities import NOTATIONS
from perceptlab.data.readers.source import Source
from perceptlab.data.readers.wild import far_outside, new_gaps
from perceptlab.errors import LabError
from perceptlab.options.validation import validate


@dataclass(frozen=True)
class Unlabelled:
    x: np.ndarray
    beside: dict[str, list[str]] = field(default_factory=dict)  # text to print with each row
    notes: list[str] = field(default_factory=list)
    filled: np.ndarray | None = None  # for a table, the rows that are not blank
    doubts: list[str] = field(default_factory=list)  # about rows unlike any in training

    def take(self, rows: np.ndarray) -> Unlabelled:
        """`rows` are counted as training counts them, without the blank ones.

        The notes count and name rows of the whole file, so they are dropped.
        """
        rows = rows if self.filled is None else self.filled[rows]
        beside = {name: [cells[row] for row in rows] for name, cells in self.beside.items()}
        return Unlabelled(self.x[rows], beside)


def read_unlabelled(
    source: Any, about: dict[str, Any], keep: Sequence[str] = (), **reading: Any
) -> Unlabelled:
    """From a path, an array or a frame.

    `about` describes a saved model. `keep` names columns to carry over as they are.
    """
    shape, path = tuple(about["stored_shape"]), Path("the array")
    if not isinstance(source, str | os.PathLike):
        source = _in_memory(source, about)
    if isinstance(source, np.ndarray):
        read = Unlabelled(arrays.as_inputs(source, path))
    elif isinstance(source, Frame):
        read = _table(path := IN_MEMORY, about, keep, reading, source)
    elif not (path := Path(source)).exists():
        raise LabError(f"{path} does not exist.")
    elif path.is_dir() or images.is_image(path):
        read = _pictures(path, about)
    elif arrays.is_idx(path):
        read = Unlabelled(arrays.as_inputs(arrays.read_idx(path), path))
    elif path.suffix.lower() == ".npz":
        read = Unlabelled(arrays.as_inputs(_inputs_of(path), path))
    elif len(shape) == 1:
        read = _table(path, about, keep, reading)
    else:
        raise LabError(f"This model takes images. {path} is not an image, a folder, NPZ or IDX.")
    if read.x.shape[1:] != shape and (
        len(shape) == 1 or read.x.shape[1:] != shape[1:] or shape[0] != 1
    ):
        raise LabError(
            f"{path} has examples of shape {read.x.shape[1:]}, and the model takes {shape}."
        )
    if len(shape) > 1 and about["stored_type"] == "uint8" and read.x.dtype != np.uint8:
        raise LabError(f"{path}: the model takes pixels as whole numbers from 0 to 255.")
    if "columns" not in about and read.x.dtype.kind == "f" and np.isnan(read.x).any():
        row = np.isnan(read.x).any(1).argmax() + 1
        raise LabError(
            f"{path}, data row {row}: a value is missing, and this model cannot fill it."
        )
    stored = read.x.reshape(-1, *shape)
    if np.dtype(about["stored_type"]).kind == "f":
        stored = stored.astype(about["stored_type"], copy=False)
    columns = about.get("columns", [])
    doubts = [*read.doubts, *far_outside(columns, stored), *new_gaps(columns, stored)]
    return replace(read, x=stored, doubts=doubts)


def _in_memory(source: Any, about: dict[str, Any]) -> np.ndarray | Frame:
    """An array of numbers is in the stored form, unless the model was trained on such a table."""
    from_frame = "habits" in about and not about["inputs"]
    numeric = isinstance(source, np.ndarray) and source.dtype.kind in "biuf"
    if len(about["stored_shape"]) > 1 or (numeric and not from_frame):
        return np.asarray(source)
    frame = source if isinstance(source, Frame) else as_frame(source)
    if "habits" in about:
        return frame.named([n for n in about["habits"]["names"] if n != about["habits"]["target"]])
    if frame.is_matrix:
        return np.column_stack(frame.columns)
    return frame.named(column_names(plain_columns(about["stored_shape"][0])))


def _inputs_of(path: Path) -> np.ndarray:
    stored = arrays.read_npz(path)
    for x in (arrays.pick(stored, arrays.INPUTS, part) for part in ("test", "train")):
        if x is not None:
            return x
    raise LabError(f"{path} needs an array called x. It has: {', '.join(stored)}.")


def _table(
    path: Path,
    about: dict[str, Any],
    keep: Sequence[str],
    reading: dict[str, Any],
    frame: Frame | None = None,
) -> Unlabelled:
    columns = about.get("columns") or plain_columns(about["stored_shape"][0])
    trained = about["specs"]["data"]["options"] if "habits" in about else {}
    inherited = {
        key: trained[key]
        for key in ("missing", "keep_case", "encoding", "header")
        if key in trained
    }
    options = validate(ReadOptions, inherited | reading, "predict")
    habits = Habits(names=column_names(columns), target=None, sheet=trained.get("sheet"))
    habits |= about.get("habits", {})
    columns = [_with_convention(column, about.get("habits", {})) for column in columns]
    source = Source(path, column_names(columns), options, habits, keep_blank=True)
    with open_frame(frame, source) if frame else open_table(source) as table:
        (x, unseen), notes = encode_columns(table, columns), []
        if len(gaps := np.flatnonzero(np.isnan(x).any(1))) and "columns" in about:
            notes.append(
                f"filled gaps in {len(gaps):,} rows, the first being data row {gaps[0] + 1}"
            )
        beside = {name: table.text(name) for name in keep}
        return Unlabelled(x, beside, [*table.notes, *notes], table.filled_rows(), unseen)


def _with_convention(column: Column, habits: dict[str, Any]) -> Column:
    """Older models have one convention for the whole file, under the name of the kind."""
    if notation := NOTATIONS.get(column["kind"]):
        column = column.copy()
        column[notation.option] = column.get(notation.option, habits.get(column["kind"]))
    return column


def _pictures(path: Path, about: dict[str, Any]) -> Unlabelled:
    shape = about["stored_shape"]
    if len(shape) == 1 or about["stored_type"] != "uint8":
        raise LabError(f"This model was not trained on pictures, so it cannot take {path}.")
    files = visible_files(path) if path.is_dir() else [path]
    pictures = list(filter(images.is_image, files))
    if not pictures:
        raise LabError(f"{path} has no images in it. Name an IDX or NPZ file itself.")

    def read(file: Path) -> np.ndarray:
        if about.get("photos") == "silhouette":
            return silhouette(images.open_image(file, 224), shape[-1])
        rgb = images.resized(file, shape[-2], shape[-1], about.get("levels"))
        colored = len(shape) == 3 and shape[0] == 3
        return rgb if colored else np.asarray(Image.fromarray(rgb.transpose(1, 2, 0)).convert("L"))

    skipped = len(files) - len(pictures)
    notes = [f"skipped {skipped} files that are not images"] if skipped else []
    x = images.read_all(pictures, read, math.prod(shape))
    return Unlabelled(x, {"file": list(map(str, pictures))}, notes)
