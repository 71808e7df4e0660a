"""results/RUN/record.json: seals a run's files against edits, and reads them."""

import csv
from collections.abc import Mapping
from typing import Any

import numpy as np

from perceptlab.base.files import digest, digest_json


def rounded(value: Any) -> float:
    return float(f"{value:.6g}")


def spread(values: np.ndarray) -> Any:
    """The sample standard deviation over seeds, which are the first axis; 0 for one seed."""
    return np.std(values - values[0], axis=0, ddof=min(1, len(values) - 1))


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
