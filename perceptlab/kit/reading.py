"""Reads a plugin's summary and options, without waiting for the libraries that it imports."""

import ast
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from perceptlab.errors import BrokenPlugin, explained
from perceptlab.kit.finding import KINDS, Plugin, enter, load
from perceptlab.kit.imports import parse

IMPORTS = ast.Import, ast.ImportFrom


def summary(root: Path, plugin: Plugin) -> str:
    return (ast.get_docstring(parse(plugin.path(root))) or "").split("\n")[0]


def declared_options(root: Path, plugin: Plugin) -> Any:
    """The plugin's `Options` class, or None.

    In a file that only binds names, just the statements that the class needs are run, so checking
    params.yaml and listing plugins do not wait for torch or matplotlib. Any other is imported.
    """
    path = plugin.path(root).resolve()
    statements = parse(path).body
    if not any({KINDS[plugin.kind], "*"} & _defines(statement) for statement in statements):
        raise BrokenPlugin(f"{path} must define `{KINDS[plugin.kind]}`. See docs/plugins.md.")
    own = {name for s in statements if not isinstance(s, IMPORTS) for name in _defines(s)}
    if any(_acts(statement, own) for statement in statements):
        return getattr(load(root, plugin.module), "Options", None)
    needed, kept = {"Options", "annotations", "*"}, list[ast.stmt]()
    while more := [s for s in statements if s not in kept and needed & _defines(s)]:
        kept += more
        needed |= {name for statement in more for name in _mentions(statement)}
    kept.sort(key=statements.index)
    outline = sys.modules[f"{plugin.module}:options"] = ModuleType(f"{plugin.module}:options")
    outline.__package__ = plugin.module.rpartition(".")[0]
    enter(root, plugin.module)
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
