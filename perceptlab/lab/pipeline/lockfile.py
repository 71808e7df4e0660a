"""Reads dvc.lock, and mends one that was cut short or left with a merge conflict."""

import io
import re
from typing import Any

import click
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from perceptlab.base.files import write
from perceptlab.lab.git import Git
from perceptlab.lab.layout import Lab

CONFLICT = re.compile(r"^<{7} .*?\n(.*?)(?:^\|{7}.*?)?^={7}\n(.*?)^>{7} .*?\n", re.M | re.S)
Stages = dict[str, Any]


def parse_lock(text: str) -> Stages | None:
    """None if it is damaged."""
    try:
        stages = YAML(typ="safe").load(text)["stages"]
        entries = [file for stage in stages.values() for file in stage.get("outs", [])]
        whole = all("cmd" in stage for stage in stages.values())
        return stages if whole and all("md5" in file for file in entries) else None
    except YAMLError, AttributeError, KeyError, TypeError:
        return None


def read_lock(lab: Lab) -> Stages | None:
    return parse_lock(lab.lock.read_text("utf-8", "replace")) if lab.lock.is_file() else {}


def write_lock(lab: Lab, stages: Stages) -> None:
    yaml, text = YAML(), io.StringIO()
    yaml.dump({"schema": "2.0", "stages": stages}, text)
    write(lab.lock, text.getvalue())


def sort_lock(lab: Lab) -> None:
    """DVC adds new stages at the end, where those of two branches would meet in a conflict."""
    top, *stages = re.split(r"(?m)^(?=  \S)", text := lab.lock.read_text("utf-8"))
    stages.sort(key=lambda stage: stage.partition(":")[0].split("@")[::-1])  # by run
    if (ordered := "".join([top, *stages])) != text:
        write(lab.lock, ordered)


def mend_lock(lab: Lab) -> None:
    """Keep each stage that is whole. Where two sides differ, each is part of one and part of the
    other, so the last commit's is taken. DVC then reruns whatever does not match."""
    text = lab.lock.read_text("utf-8", "replace")
    ours, theirs = (parse_lock(CONFLICT.sub(side, text)) or {} for side in (r"\1", r"\2"))
    stages = parse_lock(Git(lab).ask("show", f"HEAD:./{lab.lock.name}") or "") or {}
    stages |= {name: stage for name, stage in ours.items() if theirs.get(name) == stage}
    write(lab.build / "damaged.lock", text)
    write_lock(lab, stages)
    click.echo("Mended dvc.lock, which was damaged or held a merge conflict.", err=True)
