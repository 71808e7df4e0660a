"""Finds the plugins that an entry names, and the options that they take, without importing them."""

from functools import cache
from pathlib import Path
from typing import Any

from perceptlab.errors import LabError, Unusable
from perceptlab.kit import finding, reading
from perceptlab.options import GradientOptions, RunOptions
from perceptlab.options.validation import clashes, combined

# Keys of a run that name plugins.
ROLES = {"optimizer": "optimizers", "activation": "activations", "loss": "losses"}
USUAL_LOSSES = "cross_entropy", "squared_error"


class Chooser:
    """`where` names the entry in messages."""

    def __init__(self, root: Path) -> None:
        self.root, self._declared = root, cache(self._declared_options)

    def plugin(self, kind: str, entry: dict[str, Any], key: str, where: str) -> tuple[str, Any]:
        """The module and the options of the plugin that `entry[key]` names."""
        if key not in entry:
            names = (plugin.name for plugin in finding.available(self.root, kind))
            raise LabError(f"{where}.{key}: missing. Add it, with one of: {', '.join(names)}.")
        try:
            return self._declared(kind, str(entry[key]))
        except LabError as error:
            raise type(error)(f"{where}.{key}: {error.message}") from None

    def run(self, entry: dict[str, Any], where: str) -> tuple[dict[str, str], Any]:
        """A run's modules by role, and one class with the options of them all."""
        model, declared = self.plugin("models", entry, "model", where)
        plugins, classes = {"model": model}, [declared or GradientOptions, RunOptions]
        for role, kind in ROLES.items():
            field = classes[0].model_fields.get(role)
            if field and role == "loss" and entry.get(role, field.default) is None:
                for usual in USUAL_LOSSES:  # only the data can tell which it will be
                    plugins[usual] = self.plugin(kind, {role: usual}, role, where)[0]
            elif field:
                plugins[role], more = self.plugin(kind, {role: field.default, **entry}, role, where)
                for other in filter(None, classes) if more else ():
                    for key in clashes(other, more):
                        raise Unusable(
                            f"{where}: {plugins[role]} and another of the run's plugins each have "
                            f"an option `{key}`, and a run's keys are shared. Rename it in your "
                            f"plugin, or choose another `{role}`."
                        )
                classes.append(more)
        return plugins, combined(*classes)

    def _declared_options(self, kind: str, name: str) -> tuple[str, Any]:
        plugin = finding.find(self.root, kind, name)
        return plugin.module, reading.declared_options(self.root, plugin)
