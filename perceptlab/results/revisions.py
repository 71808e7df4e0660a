"""The lab's results as they are in the workspace or in a commit, and whether to believe them."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from perceptlab.errors import LabError
from perceptlab.git import Commit, Git
from perceptlab.layout import Lab
from perceptlab.pipeline.inputs import input_digest
from perceptlab.pipeline.params import Params, parse_params
from perceptlab.pipeline.spec import GONE, Files, Spec, source_digest
from perceptlab.results.record import is_intact
from perceptlab.storage import digest, require_format

WORKSPACE = "workspace"
PATHS = Lab()  # relative, as a commit has them


@dataclass(frozen=True)
class Result:
    run: str
    record: dict[str, Any] = field(default_factory=dict)  # empty if it cannot be read
    files: dict[str, bytes] = field(default_factory=dict)
    problem: str | None = None  # why these are not the results of the revision's params and code

    @property
    def metrics(self) -> Any:
        return json.loads(self.files["metrics.json"])

    def spec(self, stage: str) -> Spec:
        return Spec(**self.record["specs"][stage])


class Revision(ABC):
    name: str  # as the user gave it
    commit: Commit | None = None

    @abstractmethod
    def read(self, path: str) -> bytes | None: ...

    @abstractmethod
    def code_digest(self, name: str) -> str | None: ...

    def input_digest(self, path: str) -> str | None:
        """Of one of the user's data files; None if this revision cannot tell."""
        return None

    @property
    def label(self) -> str:
        if not self.commit or self.commit.id.startswith(self.name):
            return self.name[:9]
        return f"{self.name} ({self.commit.id[:7]})"

    def params(self) -> Params:
        """Empty for a commit from before the lab existed."""
        content = self.read(PATHS.params.as_posix())
        try:
            return {"runs": {}} if content is None else parse_params(content)
        except LabError as error:
            raise LabError(f"In {self.label}: {error.message}") from None

    def runs(self) -> list[str]:
        return list(map(str, self.params()["runs"]))

    def changes(self, made: dict[str, Any]) -> list[str]:
        """The params, code and data files that changed since a record or model was made."""
        changed = [name for spec in made["specs"].values() for name in Spec(**spec).changes(self)]
        inputs = made["inputs"].items()
        return changed + [
            path for path, was in inputs if self.input_digest(path) not in (was, None)
        ]

    def result(self, run: str) -> Result:
        path = PATHS.record(run).as_posix()
        if (content := self.read(path)) is None:
            return Result(run, problem="it has no results")
        try:
            record = json.loads(content)
            if is_intact(record):
                require_format(record["format"], f"{path} in {self.label}")
        except (ValueError, AttributeError):
            record = {}
        if not is_intact(record):
            return Result(run, problem=f"{path} is damaged or was edited")
        files = {}
        for name, expected in record["files"].items():
            path = (PATHS.results(run) / name).as_posix()
            files[name] = (self.read(path) or b"").replace(b"\r\n", b"\n")
            if digest(files[name]) != expected:
                return Result(run, record, problem=f"{path} is missing, damaged or was edited")
        changes = self.changes(record)
        problem = f"{some(changes)} changed since it was trained" if changes else None
        return Result(run, record, files, problem)


def some(names: list[str], most: int = 3) -> str:
    names = list(dict.fromkeys(names))
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


class Workspace(Revision):
    name = WORKSPACE

    def __init__(self, lab: Lab) -> None:
        self.lab, self.files = lab, Files(lab)

    def read(self, path: str) -> bytes | None:
        file = self.lab.root / path
        return file.read_bytes() if file.is_file() else None

    def code_digest(self, name: str) -> str:
        return self.files.code_digest(name)

    def input_digest(self, path: str) -> str | None:
        return input_digest(self.lab, path)


class Committed(Revision):
    commit: Commit

    def __init__(self, git: Git, commit: Commit, name: str | None = None) -> None:
        self.git, self.commit, self.name = git, commit, name or commit.id[:7]
        self._read: dict[str, bytes | None] = {}

    def read(self, path: str) -> bytes | None:
        if path not in self._read:
            self._read[path] = self.git.read(self.commit, path)
        return self._read[path]

    def code_digest(self, name: str) -> str | None:
        if (content := self.read(name)) is not None:
            return source_digest(content)
        package = name.split("/")[0]  # an installed package is in no commit, so it is not judged
        return GONE if package == "plugins" or self.read(package) is not None else None

    def input_digest(self, path: str) -> str | None:
        inside = not path.startswith(("/", ".."))
        if inside and self.git.ask("cat-file", "-t", f"{self.commit.id}:./{path}") == "blob":
            return source_digest(self.read(path) or b"")
        return None


def two_or_more(names: Sequence[str]) -> list[str]:
    """No name means HEAD, and a single one is set against the workspace."""
    return list(names) if len(names) > 1 else [*(names or ["HEAD"]), WORKSPACE]


def open_revisions(lab: Lab, names: Sequence[str]) -> list[Revision]:
    git = Git(lab)
    return [Workspace(lab) if n == WORKSPACE else Committed(git, git.commit(n), n) for n in names]
