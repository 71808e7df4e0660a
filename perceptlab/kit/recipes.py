"""Imports the plugins that a run names."""

from pathlib import Path

from perceptlab.base.spec import Spec
from perceptlab.kit import finding
from perceptlab.training.recipe import Recipe


def load_recipe(root: Path, spec: Spec) -> Recipe:
    plugins = {role: finding.load(root, module) for role, module in spec.plugins.items()}
    return Recipe(plugins, spec.options)
