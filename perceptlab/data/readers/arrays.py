"""Reads NPZ files, and folders of IDX files such as MNIST's."""

import gzip
import re
import zipfile
import zlib
from pathlib import Path

import numpy as np

from perceptlab.data.about import DataAbout
from perceptlab.data.idx import parse_idx
from perceptlab.data.readers.columns import plain_columns
from perceptlab.data.readers.examples import Examples
from perceptlab.data.readers.options import MAX_CELLS, MAX_COLUMNS, MAX_PIXELS, MAX_ROWS, Task
from perceptlab.data.readers.tasks import is_quantity, task_note
from perceptlab.errors import LabError

INPUTS, LABELS = ("x", "images", "data", "features", "arr_0"), ("y", "labels", "target", "arr_1")
MAX_BYTES = 2_000_000_000  # of an unpacked file


def is_idx(path: Path) -> bool:
    return bool(re.search(r"(idx\d|ubyte|\.idx)(\.gz)?$", path.name.lower())) and path.is_file()


def read_idx(path: Path) -> np.ndarray:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = file.read(MAX_PIXELS + 100)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise LabError(f"{path} is damaged: {error}. Copy or download it again.") from None
    if len(content) == MAX_PIXELS + 100:
        raise LabError(f"{path} is past the limit of {MAX_PIXELS:,} pixels. Use fewer images.")
    return parse_idx(content, path)


def read_idx_folder(folder: Path, task: Task | None) -> Examples:
    found: dict[tuple[bool, bool], Path] = {}  # by (is it test, is it labels)
    for path in sorted(filter(is_idx, folder.iterdir())):
        name = path.name.lower()
        first = found.setdefault(("t10k" in name or "test" in name, "label" in name), path)
        if path.name not in (first.name, f"{first.name}.gz"):
            raise LabError(f"{folder} has both {first.name} and {path.name}. Keep one set in it.")

    def pair(test: bool, like: Examples | None) -> Examples:
        if (test, False) not in found or (test, True) not in found:
            raise LabError(
                f"{folder} needs images and labels named as MNIST's are: "
                f"{'t10k' if test else 'train'}-images-idx3-ubyte and ...-labels-idx1-ubyte."
            )
        return _examples(
            read_idx(found[test, False]), read_idx(found[test, True]), folder, task, like
        )

    examples = pair(test=False, like=None)
    examples.test = pair(test=True, like=examples) if any(test for test, _ in found) else None
    return examples


def read_npz(path: Path) -> dict[str, np.ndarray]:
    try:
        with zipfile.ZipFile(path) as packed, np.load(path) as stored:
            if sum(member.file_size for member in packed.infolist()) > MAX_BYTES:
                raise LabError(f"{path} unpacks to more than the limit of {MAX_BYTES:,} bytes.")
            return {name.lower(): np.asarray(stored[name]) for name in stored}
    except (zipfile.BadZipFile, ValueError, EOFError, zlib.error) as error:
        raise LabError(
            f"{path} cannot be read: {error}. Save plain arrays with np.savez."
        ) from None


def pick(arrays: dict[str, np.ndarray], names: tuple[str, ...], part: str) -> np.ndarray | None:
    """The array called NAME, NAME_train or train_NAME (or the same with `test`)."""
    forms = [f"{{}}_{part}", f"{part}_{{}}", *["{}"] * (part == "train")]
    keys = (f.replace("{}", name.lower()) for name in names for f in forms)
    return next((arrays[key] for key in keys if key in arrays), None)


def read_npz_examples(
    path: Path, target: str | None, task: Task | None, like: Examples | None
) -> Examples:
    arrays = read_npz(path)

    def pair(part: str, like: Examples | None) -> Examples | None:
        x, y = pick(arrays, INPUTS, part), pick(arrays, (target,) if target else LABELS, part)
        return None if x is None or y is None else _examples(x, y, path, task, like)

    if not (examples := pair("train", like)):
        raise LabError(
            f"{path} needs arrays x and {target or 'y'} (or x_train, y_train, x_test and y_test). "
            f"It has: {', '.join(arrays)}."
        )
    examples.test = pair("test", examples)
    return examples


def as_inputs(x: np.ndarray, where: Path) -> np.ndarray:
    """A table in float64, or images with their channels first: bytes if they are pixel values."""
    if x.dtype.kind not in "biuf" or not 2 <= x.ndim <= 4 or not x.size:
        raise LabError(
            f"{where}: the inputs must be a table or images of numbers, not {x.dtype} {x.shape}."
        )
    if (
        len(x) > MAX_ROWS
        or x.size > MAX_PIXELS
        or (x.ndim == 2 and (x.shape[1] > MAX_COLUMNS or x.size > MAX_CELLS))
    ):
        raise LabError(f"{where}: inputs of shape {x.shape} are past the limits in docs/limits.md.")
    if x.dtype.kind == "f" and (np.abs(x) > 1e30 if x.ndim == 2 else ~np.isfinite(x)).any():
        raise LabError(f"{where}: the inputs hold infinity, or NaN in an image. Replace them.")
    if x.ndim == 2:
        return x.astype(np.float64)
    if x.ndim == 4 and x.shape[3] <= 4 < x.shape[1]:
        x = x.transpose(0, 3, 1, 2)
    x = x[:, 0] if x.ndim == 4 and x.shape[1] == 1 else x
    pixels = x.dtype.kind in "iu" and x.min() >= 0 and x.max() <= 255
    return np.ascontiguousarray(x, np.uint8 if pixels else np.float32)


def _examples(
    x: np.ndarray, y: np.ndarray, where: Path, task: Task | None, like: Examples | None
) -> Examples:
    x, y = as_inputs(x, where), y[:, 0] if y.shape[1:] == (1,) else y
    if y.shape != x.shape[:1]:
        raise LabError(
            f"{where}: {len(x):,} examples need one label each, not labels of shape {y.shape}."
        )
    distinct, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    labels = [str(label).removesuffix(".0") for label in distinct.astype(str)]
    in_numbers, known = y.dtype.kind in "iuf", len(labels) - ("nan" in labels[-1:])
    numeric = like.labels is None if like else task == "regression"
    if in_numbers and not like and not task:
        numeric = is_quantity(labels[:known], counts[:known], labelled=True)
    about = DataAbout(columns=plain_columns(x.shape[1])) if x.ndim == 2 else DataAbout()
    notes = [] if like else [task_note(numeric, in_numbers)]
    if not numeric:
        codes = np.where(np.isnan(y), -1, codes) if y.dtype.kind == "f" else codes
        return Examples(x, labels, codes, about=about, notes=notes)
    if not in_numbers or np.isinf(y).any():
        raise LabError(f"{where}: regression needs finite numbers as targets. Correct them.")
    return Examples(x, None, y.astype(np.float64), about=about, notes=notes)
