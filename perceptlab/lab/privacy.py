"""Keeps the user's rows out of git, unless they are added with `git add -f`."""

import os
import re
import stat
from collections.abc import Iterable
from pathlib import Path

from perceptlab.lab.git import Git
from perceptlab.lab.layout import Lab
from perceptlab.lab.params import Params


def data_paths(params: Params) -> list[str]:
    """Every file and folder that `files` names."""
    entries = params["files"].values()
    return [entry[key] for entry in entries for key in ("path", "test") if entry.get(key)]


def ignore_in_every_clone(lab: Lab, paths: Iterable[str]) -> None:
    """For files that params.yaml names, which a colleague will copy to the same place."""
    git = Git(lab)
    for path in _untracked(git, paths):
        rule = git.ask("-c", "core.excludesFile=", "check-ignore", "-v", f"./{path}") or ""
        if not re.match(r"[^:]*\.gitignore:\d+:[^!]", rule):
            _exclude(git, path)  # which also holds on branches that lack the rule below
            if not path.startswith("../"):
                _add_rule(lab.root / ".gitignore", path)


def ignore_here(lab: Lab, paths: Iterable[str | Path]) -> None:
    """For files whose very names need not be published, such as a prediction's input."""
    git = Git(lab)
    for path in _untracked(git, paths):
        if git.ask("check-ignore", "-q", f"./{path}") is None:
            _exclude(git, path)


def _exclude(git: Git, path: str) -> None:
    rules = git.root / git.run("rev-parse", "--git-path", "info/exclude")
    _add_rule(rules, os.path.normpath(git.run("rev-parse", "--show-prefix") + path))


def redirected_output(lab: Lab) -> list[Path]:
    """The file that the shell sends this process's output to, if git would take it."""
    output = os.fstat(1)
    if not stat.S_ISREG(output.st_mode):
        return []
    listed = Git(lab).ask("ls-files", "-z", "--others", "--exclude-standard", ":/") or ""
    files = (lab.root / name for name in listed.split("\0") if name)
    return [file for file in files if os.path.samestat(file.lstat(), output)]


def _untracked(git: Git, paths: Iterable[str | Path]) -> Iterable[str]:
    """Those in the repository that git does not track, and what they link to, from the lab."""
    named = [git.root.resolve() / given for given in paths]
    for place in dict.fromkeys([*named, *map(Path.resolve, named)]):
        path = os.path.relpath(place, git.root.resolve())
        if path != "." and git.ask("ls-files", f":(literal){path}") == "":
            yield path


def _add_rule(rules: Path, path: str) -> None:
    rule = "/" + re.sub(r"([][*?\\ ])", r"\\\1", path)
    before = rules.read_text("utf-8") if rules.is_file() else ""
    if rule not in before.split("\n"):
        rules.parent.mkdir(exist_ok=True)
        with rules.open("a", encoding="utf-8") as file:
            file.write(f"{rule}\n" if before.endswith("\n") else f"\n{rule}\n")
