"""Starts a new lab from this project's own pipeline files."""

import importlib.metadata
import json
import re
import sys
from pathlib import Path

from perceptlab.base.files import write
from perceptlab.errors import LabError
from perceptlab.lab.git import Git
from perceptlab.lab.layout import Lab
from perceptlab.lab.pipeline.planning import LIBRARIES, installed_versions
from perceptlab.lab.template import BASE, PINS, SOURCE, base_text, pipeline_files


def start_lab(folder: Path, empty: bool) -> None:
    files = pipeline_files() | {PINS: requirements()}
    files[BASE] = base_text(files)
    files["params.yaml"] = (SOURCE / "params.yaml").read_text("utf-8")
    if empty:
        files["params.yaml"] = re.sub(
            r"(?m)^(datasets|runs):\n(\n* .*\n)*", r"\1: {}\n", files["params.yaml"]
        )
    files["local.mk"] = local_settings()

    if taken := [
        name for name in files if (folder / name).exists() or (folder / name).is_symlink()
    ]:
        raise LabError(
            f"{folder} already has {', '.join(taken[:8])}. Nothing was written. "
            "Choose another folder, or move those files away."
        )
    git = Git(Lab(folder))
    for name, text in files.items():
        write(folder / name, text)
    git.ensure_repository()


def local_settings() -> str:
    """local.mk, which has `make` use the environment that runs this."""
    return "VENV = " + sys.prefix.replace("$", "$$").replace("#", r"\#") + "\n"


def requirements() -> str:
    """Pins what is installed now. perceptlab is not on PyPI, so it is named by its origin."""
    origin = json.loads(
        importlib.metadata.distribution("perceptlab").read_text("direct_url.json") or "{}"
    )
    url = origin.get("url", "")
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    itself = (
        f"perceptlab @ {url}"
        if url
        else "# Put the path of perceptlab's wheel, or its git URL, here."
    )
    needed = " ".join(
        r for r in importlib.metadata.requires("perceptlab") or [] if "extra ==" not in r
    )
    versions = installed_versions(name for name in ("dvc", *LIBRARIES.values()) if name in needed)
    pins = [f"{name}=={version}" for name, version in versions.items()]
    return "\n".join(["# What `make setup` installs in a clone of this lab.", itself, *pins, ""])
