"""Whether the params and code are still those that a spec was made from."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Protocol

from perceptlab.base.files import digest, user_cache, write
from perceptlab.base.spec import Spec
from perceptlab.kit.imports import source_path
from perceptlab.lab.layout import Lab
from perceptlab.lab.params import Params, lookup, parse_params

GONE = b"\0gone"  # the content of a file that is missing


class Tree(Protocol):
    """The workspace, or a commit."""

    def params(self) -> Params: ...

    def code(self, name: str) -> bytes | None:
        """A source file; GONE if it is missing, and None if its package is not kept here at all."""


class Files:
    """The params and code on disk, each file read once."""

    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self._code: dict[str, bytes] = {}

    def params(self) -> Params:
        return parse_params(self.lab.params.read_bytes())

    def code(self, name: str) -> bytes:
        if name not in self._code:
            path = source_path(self.lab.root, name)
            self._code[name] = path.read_bytes() if path else GONE
        return self._code[name]


def changes(spec: Spec, tree: Tree) -> list[str]:
    """The keys of params.yaml and the source files that differ."""
    params, changed = tree.params(), list[str]()
    for key, was in spec.given.items():
        now = lookup(params, key)
        if isinstance(was, dict) and isinstance(now, dict):
            names = sorted(was.keys() | now.keys(), key=str)
            changed += [f"{key}.{n}" for n in names if was.get(n, GONE) != now.get(n, GONE)]
        elif was != now:
            changed.append(key)
    for name, was in spec.code.items():
        content = tree.code(name)  # results in format 1 have digests of the whole text
        if content is not None and was not in (text_digest(content), code_digest(content)):
            changed.append(name)
    return changed


def text_digest(content: bytes) -> str:
    """The same whichever line ends git checked the file out with."""
    return digest(content.replace(b"\r\n", b"\n"))


@lru_cache(maxsize=4096)
def code_digest(content: bytes) -> str:
    """Of what a file does: its comments, docstrings and layout do not count."""
    memo = user_cache() / "code" / digest(content)  # parsing takes longer than the rest of `check`
    with suppress(OSError):
        if known := memo.read_text():
            return known
    try:
        found = digest(" ".join(_outline(ast.parse(content))).encode())
    except SyntaxError, ValueError:  # SQL, or broken Python
        found = digest(*re.sub(rb"(?m)^\s*--.*", b"", content).split())
    with suppress(OSError):
        write(memo, found)
    return found


def _outline(node: object) -> Iterator[str]:
    """Unlike `ast.dump`, the same in every Python: later ones add fields, but leave them empty."""
    if isinstance(node, ast.Constant):
        yield ascii(node.value)
    elif isinstance(node, ast.AST):
        yield f"{type(node).__name__}("
        for name, value in sorted(ast.iter_fields(node), key=lambda field: field[0]):
            if isinstance(value, list):
                value = [item for item in value if not _is_inert(item, node)]
            if value:
                yield from (name, *_outline(value))
        yield ")"
    elif isinstance(node, list):
        yield from (word for item in node for word in _outline(item))
    else:
        yield ascii(node)


def _is_inert(node: object, parent: ast.AST) -> bool:
    """A docstring, or an empty piece of an f-string, which only some Pythons list."""
    if isinstance(parent, ast.JoinedStr):
        return isinstance(node, ast.Constant) and not node.value
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
