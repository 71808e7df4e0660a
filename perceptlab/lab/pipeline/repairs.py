"""Clears away what a killed run or a bad disk left, so that DVC does not build on it."""

import hashlib
from pathlib import Path

from perceptlab.lab.layout import Lab


def repair(lab: Lab) -> None:
    lab.build.mkdir(exist_ok=True)
    paths = Lab()
    for output in (
        paths.dataset("*"),
        paths.model("*"),
        paths.record("*"),
        paths.figure_index("*"),
    ):
        for partial in lab.root.glob(str(output.with_name(".*.partial"))):
            partial.unlink()
    _drop_damaged_cache_entries(lab)


def _drop_damaged_cache_entries(lab: Lab) -> None:
    """DVC restores from its cache without checking. Each entry is checked once per change."""
    mark = lab.build / "cache-checked"
    since = mark.stat().st_mtime_ns if mark.exists() else 0
    for entry in lab.dvc_cache.glob("??/*"):
        if entry.stat().st_ctime_ns >= since and _md5(entry) != entry.parent.name + entry.stem:
            entry.unlink()
    mark.touch()


def _md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
