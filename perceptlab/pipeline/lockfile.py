"""Reads dvc.lock, and mends one that was cut short or left with a merge conflict."""

import io
import re
from typing import Any

import click
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from perceptlab.git import Git
from perceptlab.layout import Lab
from perceptlab.storage import write

CONFLICT = re.compile(r"^<{7} .*?\n(.*?)(?:^\|{7}.*?)?^={7}\n(.*?)^>{7} .*?\n", re.M | re.S)
Stages = dict[str, Any]


def parse_lock(text: str) -> Stages | None:
    """None if it is damaged."""
    try:
        stages = YAML(typ="safe").load(text)["stages"]
        entries = [file for stage in stages.values() for file in stage.get("outs", [])]
        whole = all("cmd" in stage for stage in stages.values())
        return stages if whole and all("md5" in file for file in entries) else None
    except (YAMLError, AttributeError, KeyError, TypeError):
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
    """Keep each stage that either side or the last commit knows. DVC checks them all anyway."""
    text = lab.lock.read_text("utf-8", "replace")
    committed = Git(lab).ask("show", f"HEAD:./{lab.lock.name}") or ""
    stages: Stages = {}
    for version in (committed, CONFLICT.sub(r"\2", text), CONFLICT.sub(r"\1", text)):
        if version != text:
            stages |= parse_lock(version) or {}
    write(lab.build / "damaged.lock", text)
    write_lock(lab, stages)
    click.echo("Mended dvc.lock, which was damaged or held a merge conflict.", err=True)
