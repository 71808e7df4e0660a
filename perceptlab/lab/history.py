"""One run across the last commits."""

import itertools
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np

from perceptlab.errors import LabError, suggest
from perceptlab.lab.git import Commit, Git
from perceptlab.lab.layout import Lab
from perceptlab.lab.revisions import PATHS, Committed, Workspace
from perceptlab.results import wording
from perceptlab.results.comparison import Comparison, common_metric, judge
from perceptlab.results.metrics import METRICS, Metric
from perceptlab.results.record import spread
from perceptlab.results.result import Result, Side


@dataclass
class Entry:
    commit: Commit
    result: Result | None  # None if the commit has no such run
    comparison: Comparison | None = None  # with the last sound result before it


@dataclass(frozen=True)
class History:
    entries: list[Entry]  # oldest first
    metric: Metric
    split: str

    def scores(self, entry: Entry, metric: Metric | None = None) -> list[float]:
        """Each seed's; none unless the result is sound, and has that metric."""
        result, metric = entry.result, metric or self.metric
        evidence = result.evidence.get(self.split) if result and not result.problem else None
        return evidence.values(metric).tolist() if evidence and evidence.has(metric.name) else []

    @property
    def columns(self) -> list[Metric]:
        return (
            [self.metric, METRICS["accuracy"]] if self.metric.name == "log_loss" else [self.metric]
        )

    @property
    def header(self) -> list[str]:
        measured = (f"{self.split} {metric.label}" for metric in self.columns)
        return ["commit", "date", "subject", *measured, "against the last", "what changed"]

    def row(self, entry: Entry) -> list[str]:
        commit, result, c = entry.commit, entry.result, entry.comparison
        subject = commit.subject if len(commit.subject) <= 44 else commit.subject[:43] + "…"
        start = [commit.id[:7], commit.date, subject]
        for metric in self.columns:
            scores = np.array(self.scores(entry, metric))
            start.append(metric.text(scores.mean(), spread(scores)) if len(scores) else "-")
        if not result or result.problem:
            return [*start, *(["stale", str(result.problem)] if result else ["no such run", ""])]
        if not c:
            return [*start, "", ""]
        others = [part for part in ("code", "data", "libraries") if c.changes[part]]
        changed = ", ".join(filter(None, [wording.moves(c.changes["params"]), *others]))
        other = "" if c.metric == self.metric.name else f" {METRICS[c.metric].label}"
        measured = f" on {c.split}{other}: {wording.gap(c)}" if c.interval else ""
        return [*start, c.verdict + measured, changed]


def latest_changed_run(lab: Lab) -> str:
    runs, pattern = Workspace(lab).runs(), PATHS.record("*").with_name("metrics.json").as_posix()
    files = Git(lab).ask("log", "-1", "--name-only", "--format=", "--diff-filter=M", "--", pattern)
    changed = [PurePath(file).parent.name for file in (files or "").split("\n")]
    for run in [*(run for run in changed if run in runs), *runs]:
        return run
    raise LabError("params.yaml has no runs. Name one from an earlier commit.")


def run_history(lab: Lab, run: str, count: int, metric: str | None = None) -> History:
    git, entries, sides = Git(lab), [], list[Side]()
    for commit in reversed(git.log(git.commit("HEAD").id, count)):
        revision = Committed(git, commit)
        try:
            result = revision.result(run) if run in revision.runs() else None
        except LabError as error:  # one unreadable commit should not hide the others
            result = Result(run, problem=error.message)
        entries.append(Entry(commit, result))
        if result and not result.problem:
            sides.append(revision.side(result))
    if not any(entry.result for entry in entries):
        known = Committed(git, entries[-1].commit).runs()
        raise LabError(
            f"None of the last {len(entries)} commits has a run {run!r}. {suggest(run, known)}"
        )
    sound = [entry for entry in entries if entry.result and not entry.result.problem]
    verdicts = judge(list(itertools.pairwise(sides)), metric)
    for entry, comparison in zip(sound[1:], verdicts, strict=True):
        entry.comparison = comparison
    latest = [side.result for side in sides[-1:] if side.result]
    split = latest[0].last_split if latest else "test"
    return History(entries, METRICS[common_metric(latest, split, metric)], split)
