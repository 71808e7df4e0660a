"""Finds and loads plugins: built-in, the lab's own and installed ones, all the same way."""

import importlib
import inspect
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from perceptlab.errors import PLUGIN_FILES, BrokenPlugin, LabError, explained, suggest
from perceptlab.kit.imports import LIBRARY, follow_imports, locate

# Each kind of plugin, and the name that its file must define.
KINDS = {
    "datasets": "load",
    "models": "build",
    "activations": "forward",
    "optimizers": "Optimizer",
    "losses": "value",
    "figures": "draw",
}
_entered: list[str] = []  # the lab whose plugins are imported, once there is one


@dataclass(frozen=True)
class Plugin:
    kind: str
    name: str
    module: str
    origin: str  # "built-in", "lab", or the name of an installed package

    def path(self, root: Path) -> Path:
        if found := locate(root, self.module):
            return found[1]
        raise BrokenPlugin(f"{self.origin} offers {self.module}, which is missing. Reinstall it.")


def singular(kind: str) -> str:
    return "loss" if kind == "losses" else kind.removesuffix("s")


def available(root: Path, kind: str) -> list[Plugin]:
    """Every plugin of one kind. Nothing is imported; files that start with _ are helpers."""
    places = (LIBRARY, "perceptlab", "built-in"), (root / "plugins", "plugins", "lab")
    files = [
        Plugin(kind, path.stem, f"{package}.{kind}.{path.stem}", origin)
        for folder, package, origin in places
        for path in sorted((folder / kind).glob("[!_.]*.py"))
    ]
    points = _entry_points().select(group=f"perceptlab.{kind}")
    return files + [Plugin(kind, point.name, point.module, point.dist.name) for point in points]


@cache
def _entry_points() -> Any:
    from importlib.metadata import entry_points

    return entry_points()


def find(root: Path, kind: str, name: object) -> Plugin:
    plugins = available(root, kind)
    matches = [plugin for plugin in plugins if plugin.name == name]
    if not matches:
        raise LabError(
            f"there is no plugin {name!r} among the {kind}. "
            f"{suggest(name, {plugin.name for plugin in plugins})} Yours go in plugins/{kind}/."
        )
    if len(matches) > 1:
        files = " and ".join(str(plugin.path(root)) for plugin in matches)
        raise LabError(f"the name {name!r} is taken twice, by {files}. Rename one.")
    return matches[0]


def load(root: Path, module: str) -> ModuleType:
    enter(root, module)
    with explained():
        return importlib.import_module(module)


def typed_options(plugin: ModuleType, values: dict[str, Any]) -> Any:
    return plugin.Options.model_validate(values) if hasattr(plugin, "Options") else None


def enter(root: Path, module: str) -> None:
    """Make `import plugins` mean this lab's folder, and note whose code is about to run."""
    if module.startswith("perceptlab."):
        return
    folder = str(root.resolve())
    if _entered != [folder]:
        _entered[:] = [folder]
        sys.path.insert(0, folder)
        foreign = f"{folder}/plugins" not in getattr(sys.modules.get("plugins"), "__path__", ())
        for name, loaded in list(sys.modules.items()):  # another lab's code may have these names
            file = inspect.getattr_static(loaded, "__file__", None)
            if foreign and (name.split(".")[0] == "plugins" or file in PLUGIN_FILES):
                del sys.modules[name]
    importlib.invalidate_caches()
    files, _ = follow_imports(root, [module])
    PLUGIN_FILES.update(
        str(path.resolve()) for name, path in files.items() if not name.startswith("perceptlab/")
    )
