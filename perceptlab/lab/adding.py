"""`perceptlab add`: an entry in `files` and its starter runs."""

import os
import re
import unicodedata
from pathlib import Path
from typing import Any

from perceptlab.data.readers.arrays import is_idx
from perceptlab.data.readers.intake import build_dataset
from perceptlab.data.readers.options import FileOptions
from perceptlab.errors import LabError
from perceptlab.lab.editing import add_entry, editing_params
from perceptlab.lab.git import Git
from perceptlab.lab.layout import Lab
from perceptlab.lab.params import NAME, RESERVED, check_outline
from perceptlab.lab.privacy import data_paths, ignore_in_every_clone
from perceptlab.options.validation import validate


def add_data(
    lab: Lab, file: Path, name: str | None, settings: dict[str, Any]
) -> tuple[str, list[str], list[str]]:
    """The data's name, runs and notes. Nothing is written unless the file can be used."""
    file = file.absolute().parent if is_idx(file) else file.absolute()
    if lab.root.is_relative_to(file.resolve()):
        raise LabError(f"{file} holds the lab itself. Put the data in a folder of its own.")
    name = name or _name_for(file)
    params = check_outline(lab.params.read_bytes())
    _require_free({name}, {*params["datasets"], *params["files"], *params["runs"]})
    if not NAME.fullmatch(f"{name}_linear") or name in RESERVED:
        raise LabError(f"--name {name}: use a lower-case letter, then a-z, 0-9, _ or -.")
    entry = {"path": _in_lab(lab, file), **settings}
    if "test" in entry:
        entry["test"] = _in_lab(lab, Path(entry["test"]).absolute())
    data = build_dataset(lab.root, validate(FileOptions, entry, f"files.{name}"))
    runs = _starter_runs(name, data.is_images)
    _require_free(set(runs), set(params["runs"]))
    entry["task"] = "classification" if data.classes else "regression"
    if habits := data.about.get("habits"):  # written down, so that more rows do not change them
        entry |= {"group": habits["group"] or False, "time": habits["time"] or False}

    Git(lab).ensure_repository()
    ignore_in_every_clone(lab, data_paths({"files": {name: entry}}))
    with editing_params(lab) as editable:
        add_entry(editable, "files", name, entry)
        for run, more in runs.items():
            add_entry(editable, "runs", run, {"dataset": name, **more})
    return name, list(runs), data.about["notes"]


def _starter_runs(name: str, is_images: bool) -> dict[str, dict[str, Any]]:
    linear: dict[str, dict[str, Any]] = {f"{name}_linear": {"model": "mlp_scratch", "hidden": []}}
    if is_images:
        return linear | {name: {"model": "mlp_scratch"}}
    runs = linear | {name: {"model": "table_net"}, f"{name}_trees": {"model": "boosted_trees"}}
    # A seed averages five members, so seeds differ far less than rows do, and three are enough.
    return {run: settings | {"seeds": [0, 1, 2]} for run, settings in runs.items()}


def _require_free(names: set[str], taken: set[str]) -> None:
    for name in sorted(names & taken):
        raise LabError(f"params.yaml has {name} already. Edit it there, or choose another --name.")


def _in_lab(lab: Lab, file: Path) -> str:
    """Relative if the file is in the lab, so that the entry holds in other clones."""
    file = Path(os.path.normpath(file))
    return (file.relative_to(lab.root) if file.is_relative_to(lab.root) else file).as_posix()


def _name_for(file: Path) -> str:
    letters = unicodedata.normalize("NFKD", file.name.split(".")[0]).encode("ascii", "ignore")
    name = re.sub(r"[^a-z0-9-]+", "_", letters.decode().lower()).strip("_-")[:40]
    return name if NAME.fullmatch(name) and name not in RESERVED else f"data_{name}".rstrip("_")
