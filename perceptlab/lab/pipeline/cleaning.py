"""Removes what runs and data sets that are no longer in params.yaml left behind."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

from ruamel.yaml import YAML

from perceptlab.errors import LabError
from perceptlab.lab.layout import Lab
from perceptlab.lab.params import Params, check_outline
from perceptlab.lab.pipeline.lockfile import read_lock, write_lock
from perceptlab.lab.pipeline.repairs import drop_partial_files

PLANNED = {"data": ("generate", "read"), "train": ("train", "evaluate", "plot")}  # by kind of spec
SECTIONS = {"generate": "datasets", "read": "files"} | dict.fromkeys(PLANNED["train"], "runs")


def clean(lab: Lab) -> list[Path]:
    """Delete only the outputs of stages that are gone; return them."""
    params, stages = check_outline(lab.params.read_bytes()), read_lock(lab)
    if stages is None:
        raise LabError("dvc.lock is damaged, or holds a merge conflict. Run `make` first.")
    gone = [name for name, stage in stages.items() if _is_gone(stage["cmd"], params)]
    outputs = [out for name in gone for out in stages.pop(name).get("outs", [])]
    kept = [out for stage in stages.values() for out in stage.get("outs", [])]
    removed, in_use = [], {out["path"] for out in kept}
    drop_partial_files(lab)
    for path in [out["path"] for out in outputs] + _once_planned(lab, params):
        if path not in in_use:
            for file in _made_by_stage(lab, lab.root / path):
                file.unlink()
                removed.append(file)
                with suppress(OSError):  # not empty: the user keeps something of their own there
                    file.parent.rmdir()
    if gone:
        write_lock(lab, stages)
    outputs += _forget(lab, lambda command: _is_gone(command, params))
    for md5 in {out["md5"] for out in outputs} - {out["md5"] for out in kept}:
        _uncache(lab, md5)
    return removed


def uncache_rows(lab: Lab) -> bool:
    """The first labs cached users' prepared rows, and figures that show them. True if any went."""

    def holds_rows(command: object) -> bool:
        return _stage_and_name(command)[0] in ("read", "plot")

    stages = (read_lock(lab) or {}).values()
    outputs = [out for stage in stages if holds_rows(stage["cmd"]) for out in stage.get("outs", [])]
    before = set(lab.dvc_cache.glob("*/*"))
    for output in outputs + _forget(lab, holds_rows):
        _uncache(lab, output["md5"])
    return before != set(lab.dvc_cache.glob("*/*"))


def _forget(lab: Lab, chosen: Callable[[object], bool]) -> list[dict[str, str]]:
    """Delete DVC's notes on every earlier version of some commands, and return their outputs."""
    outputs = []
    for memory in lab.dvc_runs.glob("*/*/*"):
        if chosen((stage := YAML(typ="safe").load(memory))["cmd"]):
            outputs += stage["outs"]
            memory.unlink()
    return outputs


def _stage_and_name(command: object) -> tuple[str, str]:
    stage, _, name = str(command).removeprefix("python -m stages.").partition(" ")
    return stage, name


def _is_gone(command: object, params: Params) -> bool:
    stage, name = _stage_and_name(command)
    return stage in SECTIONS and name not in params[SECTIONS[stage]]


def _once_planned(lab: Lab, params: Params) -> list[str]:
    """A stage that was cut off leaves outputs that dvc.lock never hears of. Its spec's folder
    still shows that it was ours, and dvc.yaml says what it writes. The folder is then deleted."""
    declared, paths = YAML(typ="safe").load(lab.root / "dvc.yaml")["stages"], []
    for kind, stages in PLANNED.items():
        for folder in sorted((lab.specs / kind).glob("*/")):
            if any(folder.name in params[SECTIONS[stage]] for stage in stages):
                continue
            for stage, key in product(stages, ("outs", "metrics", "plots")):
                for out in declared.get(stage, {}).get("do", {}).get(key, ()):
                    path = out if isinstance(out, str) else next(iter(out))
                    paths += [path.replace("${key}", folder.name)] if "${key}" in path else []
            shutil.rmtree(folder)
    return paths


def _made_by_stage(lab: Lab, path: Path) -> Iterator[Path]:
    if not path.resolve().is_relative_to(lab.root.resolve()):
        return
    if lab.figures(path.name) == path:
        yield from lab.drawn_files(path.name)
    elif path.is_file():
        yield path


def _uncache(lab: Lab, md5: str) -> None:
    entry = lab.dvc_cache / md5[:2] / md5[2:]
    if entry.parent.parent == lab.dvc_cache and entry.is_file():
        for listed in json.loads(entry.read_bytes()) if md5.endswith(".dir") else ():
            _uncache(lab, listed["md5"])
        entry.unlink()
