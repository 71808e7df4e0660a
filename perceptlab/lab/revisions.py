"""The lab's results as they are in the workspace or in a commit, and whether to believe them."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from perceptlab.base.files import digest, require_format
from perceptlab.base.spec import Spec
from perceptlab.base.texttables import some
from perceptlab.errors import LabError
from perceptlab.lab.freshness import GONE, Files, changes, text_digest
from perceptlab.lab.git import Commit, Git
from perceptlab.lab.inputs import input_digest
from perceptlab.lab.layout import Lab
from perceptlab.lab.params import Params, parse_params, require_run
from perceptlab.results.record import is_intact
from perceptlab.results.result import Result, Side

WORKSPACE = "workspace"
PATHS = Lab()  # relative, as a commit has them


class Revision(ABC):
    name: str  # as the user gave it
    commit: Commit | None = None

    @abstractmethod
    def read(self, path: str) -> bytes | None: ...

    @abstractmethod
    def code(self, name: str) -> bytes | None: ...

    def input_digest(self, path: str) -> str | None:
        """Of one of the user's data files; None if this revision cannot tell."""
        return None

    @property
    def label(self) -> str:
        if not self.commit or self.commit.id.startswith(self.name):
            return self.name[:9]
        return f"{self.name} ({self.commit.id[:7]})"

    def side(self, result: Result | None) -> Side:
        commit = self.commit
        return (
            Side(result, self.label, commit.id, commit.subject)
            if commit
            else Side(result, self.label)
        )

    def params(self) -> Params:
        """Empty for a commit from before the lab existed."""
        content = self.read(PATHS.params.as_posix())
        try:
            return {"runs": {}} if content is None else parse_params(content)
        except LabError as error:
            raise LabError(f"In {self.label}: {error.message}") from None

    def runs(self) -> list[str]:
        return list(map(str, self.params()["runs"]))

    def changes(self, made: Mapping[str, Any]) -> list[str]:
        """The params, code and data files that changed since a record or model was made."""
        changed = [name for spec in made["specs"].values() for name in changes(Spec(**spec), self)]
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
        except ValueError, AttributeError:
            record = {}
        if not is_intact(record):
            return Result(run, problem=f"{path} is damaged or was edited")
        files = {}
        for name, expected in record["files"].items():
            path = (PATHS.results(run) / name).as_posix()
            files[name] = (self.read(path) or b"").replace(b"\r\n", b"\n")
            if digest(files[name]) != expected:
                return Result(run, record, problem=f"{path} is missing, damaged or was edited")
        changed = self.changes(record)
        problem = f"{some(changed)} changed since it was trained" if changed else None
        return Result(run, record, files, problem)


class Workspace(Revision):
    name = WORKSPACE

    def __init__(self, lab: Lab) -> None:
        self.lab, self.files = lab, Files(lab)

    def read(self, path: str) -> bytes | None:
        file = self.lab.root / path
        return file.read_bytes() if file.is_file() else None

    def code(self, name: str) -> bytes:
        return self.files.code(name)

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

    def code(self, name: str) -> bytes | None:
        if (content := self.read(name)) is not None:
            return content
        package = name.split("/")[0]  # an installed package is in no commit, so it is not judged
        return GONE if package == "plugins" or self.read(package) is not None else None

    def input_digest(self, path: str) -> str | None:
        inside = not path.startswith(("/", ".."))
        if inside and self.git.ask("cat-file", "-t", f"{self.commit.id}:./{path}") == "blob":
            return text_digest(self.read(path) or b"")
        return None


def two_or_more(names: Sequence[str]) -> list[str]:
    """No name means HEAD, and a single one is set against the workspace."""
    return list(names) if len(names) > 1 else [*(names or ["HEAD"]), WORKSPACE]


def open_revisions(lab: Lab, names: Sequence[str]) -> list[Revision]:
    git = Git(lab)
    return [Workspace(lab) if n == WORKSPACE else Committed(git, git.commit(n), n) for n in names]


def pair_revisions(
    revisions: Sequence[Revision], only: Sequence[str] = ()
) -> list[tuple[Side, Side]]:
    """Every run of each later revision, against the first revision."""
    runs = {revision: revision.runs() for revision in revisions}
    for run in only:
        require_run({"runs": {name: {} for names in runs.values() for name in names}}, run)

    def side(revision: Revision, run: str) -> Side:
        return revision.side(revision.result(run) if run in runs[revision] else None)

    first, *later = revisions
    return [
        (side(first, run), side(revision, run))
        for revision in later
        for run in dict.fromkeys(runs[revision] + runs[first])
        if not only or run in only
    ]


def pair_runs(revision: Revision, *runs: str) -> list[tuple[Side, Side]]:
    for run in runs:
        require_run(revision.params(), run)
    before, after = (revision.side(revision.result(run)) for run in runs)
    return [(before, after)]
