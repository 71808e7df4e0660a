"""Starts a plugin of the user's own from the template of its kind."""

import re
from pathlib import Path

from perceptlab.base.files import write
from perceptlab.errors import LabError
from perceptlab.kit import finding

USES = {
    "datasets": "datasets: {NAME: {source: %s}}",
    "models": "`model: %s` in a run",
    "activations": "`activation: %s` in a run",
    "optimizers": "`optimizer: %s` in a run",
    "losses": "`loss: %s` in a run",
    "figures": "`%s: {}` under figures",
}


def new_plugin(root: Path, kind: str, name: str) -> str:
    """Copy the template into the lab, and say how to use it."""
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,63}", name):
        raise LabError(
            f"{name!r} cannot name a plugin. Use a lower-case letter, then a-z, 0-9 or _."
        )
    for plugin in finding.available(root, kind):
        if plugin.name == name:
            raise LabError(f"{plugin.path(root)} has that name already. Choose another.")
    path = Path("plugins", kind, f"{name}.py")
    write(root / path, (Path(__file__).with_name("templates") / f"{kind}.py").read_bytes())
    return f"Wrote {path}. To use it, put {USES[kind] % name} in params.yaml."
