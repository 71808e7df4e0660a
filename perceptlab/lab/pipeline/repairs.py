"""Clears away what a killed run or a bad disk left, so that DVC does not build on it."""

import hashlib
import json
import re
from itertools import chain
from pathlib import Path

from perceptlab.lab.layout import Lab

OUR_MAKE = re.compile(r"perceptlab(/__main__\.py)? repro\b")


def repair(lab: Lab) -> None:
    lab.build.mkdir(exist_ok=True)
    drop_partial_files(lab)
    _drop_damaged_cache_entries(lab)
    _drop_dead_claims(lab)


def drop_partial_files(lab: Lab) -> None:
    paths = Lab()
    for output in (
        paths.dataset("*"),
        paths.model("*"),
        paths.record("*"),
        paths.figure_index("*"),
    ):
        for partial in lab.root.glob(str(output.with_name(".*.partial"))):
            partial.unlink()


def _drop_damaged_cache_entries(lab: Lab) -> None:
    """DVC restores from its cache without checking. Each entry is checked once per change."""
    mark = lab.build / "cache-checked"
    since = mark.stat().st_mtime_ns if mark.exists() else 0
    for entry in lab.dvc_cache.glob("??/*"):
        if entry.stat().st_ctime_ns >= since and _md5(entry) != entry.parent.name + entry.stem:
            entry.unlink()
    mark.touch()


def _drop_dead_claims(lab: Lab) -> None:
    """DVC lists the files in use, and by whom. It never starts again if that list was cut off, or
    names a process that the system has yet to reap. A `make` that is listed has had its turn."""
    try:
        claims = json.loads(lab.dvc_claims.read_bytes())
        holders = [*claims.get("write", {}).values(), *chain(*claims.get("read", {}).values())]
    except FileNotFoundError, ValueError:
        holders = []
    if all(OUR_MAKE.search(holder["cmd"]) for holder in holders):
        lab.dvc_claims.unlink(missing_ok=True)


def _md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
