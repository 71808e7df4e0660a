"""Finds source files and follows their imports, without running any of them."""

import ast
import importlib.util
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from perceptlab.errors import BrokenPlugin

LIBRARY = Path(__file__).resolve().parent.parent
LAB_PACKAGES = ("stages", "plugins")


def home(root: Path, package: str) -> Path | None:
    """The folder that holds a top-level package or module. The lab's own come first."""
    if package == "perceptlab":
        return root if (root / "perceptlab/__init__.py").is_file() else LIBRARY.parent
    if package in LAB_PACKAGES or in_lab(root, package):
        return root
    spec = importlib.util.find_spec(package)
    if spec and spec.submodule_search_locations:
        return Path(next(iter(spec.submodule_search_locations))).parent
    return Path(spec.origin).parent if spec and spec.origin else None


def in_lab(root: Path, package: str) -> bool:
    return (root / f"{package}.py").is_file() or any((root / package).glob("*.py"))


def source_path(root: Path, name: str) -> Path | None:
    """The file for a name such as "perceptlab/models/mlp_scratch.py", if there is one."""
    folder = home(root, name.split("/")[0].removesuffix(".py"))
    return folder / name if folder and (folder / name).is_file() else None


def locate(root: Path, module: str) -> tuple[str, Path] | None:
    stem = module.replace(".", "/")
    for name in (f"{stem}/__init__.py", f"{stem}.py"):
        if path := source_path(root, name):
            return name, path
    return None


def parse(path: Path) -> ast.Module:
    try:
        return _parse(path.read_bytes())
    except (SyntaxError, ValueError) as error:
        raise BrokenPlugin(f"{path} is not valid Python: {error}. Fix the file.") from None


@lru_cache(maxsize=512)
def _parse(source: bytes) -> ast.Module:
    return ast.parse(source)


@lru_cache(maxsize=512)
def _imports(tree: ast.Module, package: str) -> list[str]:
    """Every module that a file might import. `from a import b` gives both a and a.b."""
    found = []
    for node in _statements(tree):
        if isinstance(node, ast.Import):
            found += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parents = (
                package.split(".")[: package.count(".") + 2 - node.level] if node.level else []
            )
            base = ".".join(filter(None, [*parents, node.module]))
            found += [base, *(f"{base}.{alias.name}" for alias in node.names)]
    return found


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield child
            yield from _statements(child)


def follow_imports(root: Path, modules: Iterable[str]) -> tuple[dict[str, Path], set[str]]:
    """The files that `modules` use, by name, and the third-party packages that they import.

    Imports are followed inside the lab, perceptlab and the packages of `modules` themselves.
    """
    waiting = list(modules)
    followed = {"perceptlab", *LAB_PACKAGES, *(module.split(".")[0] for module in waiting)}
    files: dict[str, Path] = {}
    others, seen = set(), {""}
    while waiting:
        module = waiting.pop()
        package = module.split(".")[0]
        if module in seen or package in others:
            continue
        seen.add(module)
        if package not in followed and not in_lab(root, package):
            others.add(package)
            continue
        waiting.append(module.rpartition(".")[0])
        if found := locate(root, module):
            name, path = found
            files[name] = path
            if (beside := path.with_suffix(".sql")).is_file():  # a module's queries are code too
                files[f"{name.removesuffix('.py')}.sql"] = beside
            waiting += _imports(parse(path), name.rpartition("/")[0].replace("/", "."))
    return dict(sorted(files.items())), others
