"""One run across the last commits."""

import itertools
from dataclasses import dataclass
from pathlib import PurePath

from perceptlab.errors import LabError, suggest
from perceptlab.lab.git import Commit, Git
from perceptlab.lab.layout import Lab
from perceptlab.lab.revisions import PATHS, Committed, Workspace
from perceptlab.results import wording
from perceptlab.results.comparison import Comparison, judge
from perceptlab.results.result import Result, Side
from perceptlab.results.summary import test_accuracy

HEADER = "commit", "date", "subject", "test accuracy", "against the last", "what changed"


@dataclass
class Entry:
    commit: Commit
    result: Result | None  # None if the commit has no such run
    comparison: Comparison | None = None  # with the last sound result before it

    @property
    def accuracies(self) -> list[float]:
        """Each seed's, on the test set; none unless the result is sound."""
        sound = self.result and not self.result.problem
        return self.result.record["splits"]["test"]["accuracy"] if self.result and sound else []

    def row(self) -> list[str]:
        commit, result, c = self.commit, self.result, self.comparison
        subject = commit.subject if len(commit.subject) <= 44 else commit.subject[:43] + "…"
        start = [commit.id[:7], commit.date, subject]
        if not result or result.problem:
            return [
                *start,
                "-",
                *(["stale", str(result.problem)] if result else ["no such run", ""]),
            ]
        if not c:
            return [*start, test_accuracy(result), "", ""]
        others = [part for part in ("code", "data", "libraries") if c.changes[part]]
        changed = ", ".join(filter(None, [wording.moves(c.changes["params"]), *others]))
        measured = f" on {c.split}: {wording.gap(c)}" if c.interval else ""
        return [*start, test_accuracy(result), c.verdict + measured, changed]


def latest_changed_run(lab: Lab) -> str:
    runs, pattern = Workspace(lab).runs(), PATHS.record("*").with_name("metrics.json").as_posix()
    files = Git(lab).ask("log", "-1", "--name-only", "--format=", "--diff-filter=M", "--", pattern)
    changed = [PurePath(file).parent.name for file in (files or "").split("\n")]
    for run in [*(run for run in changed if run in runs), *runs]:
        return run
    raise LabError("params.yaml has no runs. Name one from an earlier commit.")


def run_history(lab: Lab, run: str, count: int) -> list[Entry]:
    """Oldest first."""
    git, entries, sides = Git(lab), [], list[Side]()
    for commit in reversed(git.log(git.commit("HEAD").id, count)):
        revision = Committed(git, commit)
        try:
            result = revision.result(run) if run in revision.runs() else None
        except LabError as error:  # one unreadable commit should not hide the others
            result = Result(run, problem=error.message)
        entries.append(Entry(commit, result))
        if entries[-1].accuracies:
            sides.append(revision.side(result))
    if not any(entry.result for entry in entries):
        known = Committed(git, entries[-1].commit).runs()
        raise LabError(
            f"None of the last {len(entries)} commits has a run {run!r}. {suggest(run, known)}"
        )
    later = [entry for entry in entries if entry.accuracies][1:]
    for entry, comparison in zip(later, judge(list(itertools.pairwise(sides))), strict=True):
        entry.comparison = comparison
    return entries
