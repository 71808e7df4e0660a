"""Clears away what a killed run or a bad disk left, so that DVC does not build on it."""

import hashlib
from pathlib import Path

import click

from perceptlab.layout import Lab


def repair(lab: Lab, lock_is_damaged: bool) -> None:
    lab.build.mkdir(exist_ok=True)
    for output in (Lab().dataset("*"), Lab().model("*"), Lab().record("*")):
        for partial in lab.root.glob(str(output.with_name(".*.partial"))):
            partial.unlink()
    if lock_is_damaged and lab.lock.is_file():  # cut short, or left with a merge conflict
        kept = lab.lock.replace(lab.build / "damaged.lock")
        click.echo(f"DVC cannot read dvc.lock, so it is made anew. The old is {kept}.", err=True)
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
