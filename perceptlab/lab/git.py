"""Asks git about the lab and its history. Nothing here changes the working tree."""

import shutil
import subprocess
from dataclasses import dataclass
from functools import cached_property
from typing import IO, cast

from perceptlab.errors import LabError
from perceptlab.lab.layout import Lab


@dataclass(frozen=True)
class Commit:
    id: str
    date: str
    subject: str


class Git:
    def __init__(self, lab: Lab) -> None:
        if not shutil.which("git"):
            raise LabError("git is not installed, and DVC needs it. Install git.")
        self.root = lab.root

    def ask(self, *arguments: str) -> str | None:
        """Git's output, or None if it failed."""
        command = ["git", "--no-optional-locks", *arguments]
        done = subprocess.run(command, cwd=self.root, capture_output=True, check=False)
        self.complaint = done.stderr.decode(errors="replace").strip()
        return None if done.returncode else done.stdout.decode(errors="replace").rstrip("\n")

    def run(self, *arguments: str) -> str:
        if (output := self.ask(*arguments)) is None:
            raise LabError(f"git {arguments[0]} failed: {self.complaint}")
        return output

    @property
    def is_shallow(self) -> bool:
        return self.ask("rev-parse", "--is-shallow-repository") == "true"

    def ensure_repository(self) -> None:
        """DVC refuses to run without git, which a zip download lacks. One above will do."""
        if (self.root / ".git").exists():
            return
        inside = self.ask("rev-parse", "--is-inside-work-tree") == "true"
        if not inside or self.ask("check-ignore", "-q", "params.yaml") is not None:
            self.run("init", "-q")

    def commit(self, revision: str) -> Commit:
        """A commit, branch, tag or DVC experiment, by name."""
        for name in (revision, *self._experiments(revision)):
            if found := self.ask(
                "rev-parse", "-q", "--verify", "--end-of-options", f"{name}^{{commit}}"
            ):
                return self.log(found, 1)[0]
        if self.ask("rev-parse", "--git-dir") is None:
            raise LabError(f"{self.complaint}. Run `make`, and commit its results.")
        if self.ask("rev-parse", "-q", "--verify", "HEAD") is None:
            raise LabError("This lab has no commits yet. Run `git add -A && git commit` first.")
        deepen = " This clone is shallow: `git fetch --unshallow` gets the rest." * self.is_shallow
        raise LabError(
            f"{revision!r} is no commit, branch, tag or DVC experiment here. "
            f"`git log --oneline` and `dvc exp list --all-commits` show them.{deepen}"
        )

    def _experiments(self, name: str) -> list[str]:
        refs = self.ask("for-each-ref", "--sort=-creatordate", "--format=%(refname)", "refs/exps")
        matches = [ref for ref in (refs or "").split("\n") if ref.split("/")[4:] == [name]]
        if len(matches) > 1:
            raise LabError(
                f"Several experiments are called {name}. Say which: {', '.join(matches)}"
            )
        return matches

    def log(self, start: str, count: int) -> list[Commit]:
        """The newest first, along the first parents."""
        shape = "--format=%H%x00%cs%x00%s"
        lines = self.run(
            "log", "--no-show-signature", "--first-parent", shape, f"-{count}", start, "--"
        )
        return [Commit(*line.split("\0", 2)) for line in lines.split("\n")]

    def read(self, commit: Commit, path: str) -> bytes | None:
        """A file as it was in a commit. One git process answers all such questions."""
        ask, answer = cast(IO[bytes], self._reader.stdin), cast(IO[bytes], self._reader.stdout)
        ask.write(f"{commit.id}:./{path}\n".encode())
        ask.flush()
        header = answer.readline().split()
        if not header or not header[-1].isdigit():
            return None
        return answer.read(int(header[-1]) + 1)[:-1]

    @cached_property
    def _reader(self) -> subprocess.Popen[bytes]:
        pipe = subprocess.PIPE
        return subprocess.Popen(
            ["git", "cat-file", "--batch"], cwd=self.root, stdin=pipe, stdout=pipe
        )
