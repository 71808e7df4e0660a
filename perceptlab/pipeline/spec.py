"""A spec is everything that one stage's output depends on, apart from upstream stages.

DVC does not follow imports or know about defaults. Each stage therefore depends on its own spec
file, which changes exactly when the stage has to run again. Results carry a copy of their specs,
so any commit can be asked whether its results are those of its params and code.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from perceptlab.errors import LabError
from perceptlab.layout import Lab
from perceptlab.pipeline.params import Params, lookup, parse_params
from perceptlab.sources import source_path
from perceptlab.storage import digest

GONE = "gone"


class Tree(Protocol):
    """The workspace, or a commit."""

    def params(self) -> Params: ...

    def code_digest(self, name: str) -> str | None:
        """GONE if the file is missing; None if its package is not kept here at all."""


@dataclass(frozen=True)
class Spec:
    given: dict[str, Any] = field(default_factory=dict)  # parts of params.yaml, by dotted key
    options: dict[str, Any] = field(default_factory=dict)  # the same with defaults filled in
    plugins: dict[str, str] = field(default_factory=dict)  # role -> module
    code: dict[str, str] = field(default_factory=dict)  # source file -> digest
    libraries: dict[str, str] = field(default_factory=dict)  # package -> version

    @classmethod
    def read(cls, path: Path) -> "Spec":
        try:
            return cls(**json.loads(path.read_bytes()))
        except (FileNotFoundError, ValueError):
            raise LabError(f"{path} is missing or damaged. Run `make`, which says why.") from None

    def changes(self, tree: Tree) -> list[str]:
        """The params and source files that are no longer what this spec was made from."""
        params = tree.params()
        changed = []
        for key, was in self.given.items():
            now = lookup(params, key)
            if isinstance(was, dict) and isinstance(now, dict):
                names = sorted(was.keys() | now.keys(), key=str)
                changed += [f"{key}.{n}" for n in names if was.get(n, GONE) != now.get(n, GONE)]
            elif was != now:
                changed.append(key)
        return changed + [
            n for n, was in self.code.items() if tree.code_digest(n) not in (was, None)
        ]


class Files:
    """The params and code on disk, each file read once."""

    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self._digests: dict[str, str] = {}

    def params(self) -> Params:
        return parse_params(self.lab.params.read_bytes())

    def code_digest(self, name: str) -> str:
        if name not in self._digests:
            path = source_path(self.lab, name)
            self._digests[name] = source_digest(path.read_bytes()) if path else GONE
        return self._digests[name]


def source_digest(content: bytes) -> str:
    """The same whichever line ends git checked the file out with."""
    return digest(content.replace(b"\r\n", b"\n"))
