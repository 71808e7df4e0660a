"""Clears away what DVC must not build on: remains of a killed run, and what it takes as current."""

import hashlib
from pathlib import Path

from perceptlab.errors import LabError
from perceptlab.layout import Lab
from perceptlab.pipeline.inputs import input_digest
from perceptlab.pipeline.lockfile import mend_lock
from perceptlab.pipeline.params import Params


def repair(lab: Lab, lock_is_damaged: bool) -> None:
    lab.build.mkdir(exist_ok=True)
    for output in (Lab().dataset("*"), Lab().model("*"), Lab().record("*")):
        for partial in lab.root.glob(str(output.with_name(".*.partial"))):
            partial.unlink()
    if lock_is_damaged and lab.lock.is_file():
        mend_lock(lab)
    _drop_damaged_cache_entries(lab)


def drop_outdated_data(lab: Lab, params: Params) -> None:
    """DVC misses an edit that keeps a file's size and time, and all behind a linked folder."""
    for name in params["files"]:
        from perceptlab.archive import Archive  # NumPy, which a lab with no files can do without

        try:
            inputs = Archive(lab.dataset(name)).about["inputs"]
        except LabError:
            continue
        if any(input_digest(lab, path) not in (was, None) for path, was in inputs.items()):
            lab.dataset(name).unlink()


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
