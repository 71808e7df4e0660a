"""Finds and loads plugins: built-in, the lab's own and installed ones, all the same way."""

import ast
import importlib
import inspect
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from perceptlab.errors import PLUGIN_FILES, BrokenPlugin, LabError, explained, suggest
from perceptlab.layout import LIBRARY, Lab
from perceptlab.sources import follow_imports, locate, parse

# Each kind of plugin, and the name that its file must define.
KINDS = {
    "datasets": "load",
    "models": "build",
    "activations": "forward",
    "optimizers": "Optimizer",
    "figures": "draw",
}
IMPORTS = ast.Import, ast.ImportFrom
_entered: list[str] = []  # the lab whose plugins are imported, once there is one


@dataclass(frozen=True)
class Plugin:
    kind: str
    name: str
    module: str
    origin: str  # "built-in", "lab", or the name of an installed package

    def path(self, lab: Lab) -> Path:
        if found := locate(lab, self.module):
            return found[1]
        raise BrokenPlugin(f"{self.origin} offers {self.module}, which is missing. Reinstall it.")


def available(lab: Lab, kind: str) -> list[Plugin]:
    """Every plugin of one kind. Nothing is imported; files that start with _ are helpers."""
    places = (LIBRARY, "perceptlab", "built-in"), (lab.plugins, "plugins", "lab")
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


def find(lab: Lab, kind: str, name: object) -> Plugin:
    plugins = available(lab, kind)
    matches = [plugin for plugin in plugins if plugin.name == name]
    if not matches:
        raise LabError(
            f"there is no plugin {name!r} among the {kind}. "
            f"{suggest(name, {plugin.name for plugin in plugins})} Yours go in plugins/{kind}/."
        )
    if len(matches) > 1:
        files = " and ".join(str(plugin.path(lab)) for plugin in matches)
        raise LabError(f"the name {name!r} is taken twice, by {files}. Rename one.")
    return matches[0]


def load(lab: Lab, module: str) -> ModuleType:
    _enter(lab, module)
    with explained():
        return importlib.import_module(module)


def typed_options(plugin: ModuleType, values: dict[str, Any]) -> Any:
    return plugin.Options.model_validate(values) if hasattr(plugin, "Options") else None


def _enter(lab: Lab, module: str) -> None:
    """Make `import plugins` mean this lab's folder, and note whose code is about to run."""
    if module.startswith("perceptlab."):
        return
    root = str(lab.root.resolve())
    if _entered != [root]:
        _entered[:] = [root]
        sys.path.insert(0, root)
        for name, loaded in list(sys.modules.items()):  # another lab's code may have these names
            file = inspect.getattr_static(loaded, "__file__", None)
            if name.split(".")[0] == "plugins" or file in PLUGIN_FILES:
                del sys.modules[name]
    importlib.invalidate_caches()
    files, _ = follow_imports(lab, [module])
    PLUGIN_FILES.update(
        str(path.resolve()) for name, path in files.items() if not name.startswith("perceptlab/")
    )


def summary(lab: Lab, plugin: Plugin) -> str:
    return (ast.get_docstring(parse(plugin.path(lab))) or "").split("\n")[0]


def declared_options(lab: Lab, plugin: Plugin) -> Any:
    """The plugin's `Options` class, or None.

    In a file that only binds names, just the statements that the class needs are run, so checking
    params.yaml and listing plugins do not wait for torch or matplotlib. Any other is imported.
    """
    path = plugin.path(lab).resolve()
    statements = parse(path).body
    if not any({KINDS[plugin.kind], "*"} & _defines(statement) for statement in statements):
        raise BrokenPlugin(f"{path} must define `{KINDS[plugin.kind]}`. See docs/plugins.md.")
    own = {name for s in statements if not isinstance(s, IMPORTS) for name in _defines(s)}
    if any(_acts(statement, own) for statement in statements):
        return getattr(load(lab, plugin.module), "Options", None)
    needed, kept = {"Options", "annotations", "*"}, list[ast.stmt]()
    while more := [s for s in statements if s not in kept and needed & _defines(s)]:
        kept += more
        needed |= {name for statement in more for name in _mentions(statement)}
    kept.sort(key=statements.index)
    outline = sys.modules[f"{plugin.module}:options"] = ModuleType(f"{plugin.module}:options")
    outline.__package__ = plugin.module.rpartition(".")[0]
    _enter(lab, plugin.module)
    with explained():
        exec(compile(ast.Module(kept, []), path, "exec"), vars(outline))
    return getattr(outline, "Options", None)


def _acts(node: ast.AST, own: set[str]) -> bool:
    """Whether running this may do more than bind names. `own` are the names that the file makes."""
    if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Lambda):
        return any(own & _mentions(decorator) for decorator in getattr(node, "decorator_list", ()))
    if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
        return True
    return isinstance(node, ast.Call | ast.AugAssign | ast.Delete) or any(
        _acts(child, own) for child in ast.iter_child_nodes(node)
    )


def _mentions(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _defines(node: ast.AST) -> set[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name}
    if isinstance(node, ast.alias):
        return {node.asname or node.name.split(".")[0]}
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return {node.id}
    return {name for child in ast.iter_child_nodes(node) for name in _defines(child)}
