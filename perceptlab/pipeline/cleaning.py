"""Removes what runs and data sets that are no longer in params.yaml left behind."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ruamel.yaml import YAML

from perceptlab.layout import Lab
from perceptlab.pipeline.params import check_outline
from perceptlab.storage import replacing


def clean(lab: Lab) -> list[Path]:
    """Delete only the files that dvc.lock lists for stages that are gone; return them."""
    params, yaml = check_outline(lab.params.read_bytes()), YAML()
    lock = yaml.load(lab.lock) if lab.lock.is_file() else {"stages": {}}
    groups = {
        "generate": "datasets",
        "read": "files",
        **dict.fromkeys(("train", "evaluate", "plot"), "runs"),
    }
    gone = [
        stage
        for stage in lock["stages"]
        for group, _, name in [stage.partition("@")]
        if group in groups and name not in params[groups[group]]
    ]
    outputs = [out for stage in gone for out in lock["stages"].pop(stage).get("outs", [])]
    kept = {out["path"] for stage in lock["stages"].values() for out in stage.get("outs", [])}
    removed = []
    for output in outputs:
        if output["path"] not in kept:
            for file in _made_by_stage(lab, output):
                file.unlink()
                removed.append(file)
                with suppress(OSError):  # not empty: the user keeps something of their own there
                    file.parent.rmdir()
    if gone:
        with replacing(lab.lock) as rewritten:
            yaml.dump(lock, rewritten)
    return removed


def _made_by_stage(lab: Lab, output: dict[str, str]) -> Iterator[Path]:
    path = lab.root / output["path"]
    if not path.resolve().is_relative_to(lab.root.resolve()):
        return
    if (index := lab.figure_index(path.name)).parent == path and index.is_file():
        drawn = json.loads(index.read_bytes())["files"]
        yield from [file for file in path.iterdir() if file.name in drawn or file == index]
    elif path.is_file():
        yield path
