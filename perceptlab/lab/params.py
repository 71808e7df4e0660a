"""Reads params.yaml the way DVC does, and checks its outline."""

import re
from functools import lru_cache
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from perceptlab.errors import LabError, suggest

REQUIRED = ("datasets", "files", "runs")
SECTIONS = (*REQUIRED, "figures")
NAME = re.compile(r"[a-z][a-z0-9_-]{0,63}")  # names reach a shell unquoted, and become file names
RESERVED = ("true", "false", "null")

Params = dict[str, dict[str, Any]]


@lru_cache(maxsize=8)
def parse_params(content: bytes) -> Params:
    try:
        params = YAML(typ="safe", pure=True).load(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise LabError("params.yaml is not UTF-8 text. Save it as UTF-8.") from None
    except (YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"params.yaml, line {mark.line + 1}" if mark else "params.yaml"
        problem = getattr(error, "problem", error)
        raise LabError(f"{where}: {problem}. Fix the YAML; indent with spaces.") from None
    if not isinstance(params, dict):
        raise LabError(f"params.yaml needs the sections {', '.join(REQUIRED)}.")
    for section in params:
        if section not in SECTIONS:
            raise LabError(f"params.yaml: {section}: unknown section. {suggest(section, SECTIONS)}")
    for section in dict.fromkeys([*REQUIRED, *params]):
        if not isinstance(params.get(section), dict):
            raise LabError(
                f"params.yaml: {section}: must list entries by name. For none, write "
                f"`{section}: {{}}`."
            )
    return params


def check_outline(content: bytes) -> Params:
    """Also refuse what DVC would take without complaint and then get wrong."""
    params = parse_params(content)
    if b"&" in content:
        for event in YAML(typ="safe", pure=True).parse(content):
            if getattr(event, "anchor", None):
                raise LabError(
                    f"params.yaml, line {event.start_mark.line + 1}: YAML anchors defeat "
                    "`dvc exp run -S`. Write the values out."
                )
    for section, entries in params.items():
        for name, entry in entries.items():
            if not isinstance(name, str) or not NAME.fullmatch(name) or name in RESERVED:
                raise LabError(
                    f"params.yaml: {section}.{name}: rename it. A name starts with a lower-case "
                    "letter, goes on with a-z, 0-9, _ or -, and is not true, false or null."
                )
            if not isinstance(entry, dict):
                raise LabError(
                    f"params.yaml: {section}.{name}: must hold `key: value` pairs, or be `{{}}`."
                )
    for name, entry in params["files"].items():
        if "${" in str(entry.get("path")):
            raise LabError(
                f"params.yaml: files.{name}.path: DVC takes `${{` for a variable. Rename the file."
            )
    for name in params["datasets"].keys() & params["files"].keys():
        raise LabError(f"params.yaml: {name} is in both `datasets` and `files`. Rename one.")
    return params


def lookup(params: Params, key: str) -> Any:
    """The value at "runs.NAME", "figures" and the like, or None."""
    section, _, name = key.partition(".")
    return params.get(section, {}).get(name) if name else params.get(section)


def require_run(params: Params, run: str) -> dict[str, Any]:
    if run not in params["runs"]:
        raise LabError(f"params.yaml has no run {run!r}. {suggest(run, params['runs'])}")
    return dict(params["runs"][run])
