"""Imports the plugins that a run names."""

from pathlib import Path

from perceptlab.base.spec import Spec
from perceptlab.errors import LabError
from perceptlab.kit import finding
from perceptlab.training.recipe import Recipe


def load_recipe(root: Path, spec: Spec) -> Recipe:
    plugins = {role: finding.load(root, module) for role, module in spec.plugins.items()}
    return Recipe(plugins, spec.options)


def require_known(root: Path, spec: Spec, where: Path) -> None:
    """A model file may name plugins that are here, and no other module."""
    known = {plugin.module for kind in finding.KINDS for plugin in finding.available(root, kind)}
    for module in sorted(set(spec.plugins.values()) - known):
        raise LabError(
            f"{where} was made with the plugin {module}, which is not here. Put its file in "
            "plugins/ under this folder, or install its package."
        )
