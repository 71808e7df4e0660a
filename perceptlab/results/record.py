"""results/RUN/record.json: where a result came from, and the evidence that a comparison needs."""

import base64
import csv
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from perceptlab.base.files import digest, digest_json


def confusion(y: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """[actual, predicted] counts."""
    return np.bincount(y * classes + predicted, minlength=classes**2).reshape(classes, classes)


def spread(values: np.ndarray) -> Any:
    """The sample standard deviation over seeds, which are the first axis; 0 for one seed."""
    return np.std(values - values[0], axis=0, ddof=min(1, len(values) - 1))


def pack_answers(right: np.ndarray, y: np.ndarray) -> str:
    """[seeds, examples] of right or wrong, as text.

    Examples are sorted by class, so the class sizes say which is which and no label is stored.
    """
    bits = np.packbits(right[:, np.argsort(y, kind="stable")].T)
    return base64.b64encode(zlib.compress(bits.tobytes())).decode()


def unpack_answers(split: Mapping[str, Any]) -> np.ndarray:
    """[seeds, examples], from one of a record's splits."""
    shape = sum(split["support"]), len(split["accuracy"])
    bits = np.frombuffer(zlib.decompress(base64.b64decode(split["right"])), np.uint8)
    return np.unpackbits(bits, count=shape[0] * shape[1]).reshape(shape).T.astype(bool)


def weigh(right: np.ndarray, support: Sequence[int], metric: str) -> np.ndarray:
    """Answers in class order as credit, whose mean over the examples is the metric."""
    if metric == "accuracy":
        return right.astype(float)
    sizes = np.array(support)
    return right * np.repeat(sizes.sum() / (np.count_nonzero(sizes) * sizes.clip(1)), sizes)


def seal(record: Mapping[str, Any], files: Mapping[str, str]) -> dict[str, Any]:
    """Add digests of the run's other files and of the record itself, so that edits show."""
    whole = {**record, "files": {name: digest(text.encode()) for name, text in files.items()}}
    return {**whole, "checksum": digest_json(whole)}


def is_intact(record: Mapping[str, Any]) -> bool:
    return record.get("checksum") == digest_json({k: record[k] for k in record if k != "checksum"})


def read_curves(content: bytes) -> dict[str, np.ndarray]:
    """The columns of curves.csv."""
    header, *rows = csv.reader(content.decode().splitlines())
    return dict(zip(header, np.array(rows, float).T, strict=True))
