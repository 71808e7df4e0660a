"""Retrains a revision in a temporary folder, and holds the new results against the recorded."""

import math
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click

from perceptlab.base.files import write
from perceptlab.base.texttables import some
from perceptlab.lab import template
from perceptlab.lab.git import Git
from perceptlab.lab.inputs import borrow
from perceptlab.lab.layout import Lab
from perceptlab.lab.params import require_run
from perceptlab.lab.pipeline.repro import stage_environment
from perceptlab.lab.revisions import Revision, Workspace
from perceptlab.lab.upgrading import upgrade
from perceptlab.results import wording
from perceptlab.results.comparison import Comparison, judge
from perceptlab.results.metrics import METRICS
from perceptlab.results.result import Result

IDENTICAL, WITHIN_NOISE, NOT_REPRODUCED = "identical", "within seed noise", "not reproduced"


class Finding(NamedTuple):
    run: str
    outcome: str
    detail: str


def verify(lab: Lab, revision: Revision, runs: Sequence[str] = ()) -> list[Finding]:
    if not revision.commit:
        template.require_current(lab)
    for run in runs:
        require_run(revision.params(), run)
    recorded = {run: revision.result(run) for run in runs or revision.runs()}
    findings = {
        run: Finding(run, NOT_REPRODUCED, f"stale: {result.problem}")
        for run, result in recorded.items()
        if result.problem
    }
    if sound := [run for run in recorded if run not in findings]:
        with tempfile.TemporaryDirectory(prefix="perceptlab-verify-") as scratch:
            # As deep as the real lab, so that a data path such as ../data.csv stays in scratch.
            copy = Lab(Path(scratch, *lab.root.resolve().parts[1:]))
            _check_out(
                lab, revision, copy, [p for r in sound for p in recorded[r].record["inputs"]]
            )
            for run in sound:
                shutil.rmtree(copy.results(run), ignore_errors=True)
            if template.is_outdated(copy):
                _upgrade(lab, copy)
            # With no lock and no cache, every stage runs. Plain DVC, because the revision may hold
            # a library of its own, laid out in any way.
            copy.lock.unlink(missing_ok=True)
            targets = [f"evaluate@{run}" for run in sound]
            _dvc_repro(copy, targets)
            again = Workspace(copy)
            pairs = [(revision.side(recorded[r]), again.side(again.result(r))) for r in sound]
            for (old, new), comparison in zip(pairs, judge(pairs), strict=True):
                assert old.result and new.result
                findings[old.result.run] = _finding(old.result, new.result, comparison)
    return [findings[run] for run in recorded]


def _dvc_repro(lab: Lab, targets: Sequence[str]) -> None:
    command = [sys.executable, "-m", "dvc", "repro", "--quiet", "--keep-going", *targets]
    with subprocess.Popen(command, cwd=lab.root, env=stage_environment(), stdout=sys.stderr) as dvc:
        try:
            dvc.wait()
        finally:
            dvc.terminate()  # with --keep-going, it would take Ctrl-C for one failed stage


def _check_out(lab: Lab, revision: Revision, copy: Lab, inputs: list[str]) -> None:
    copy.root.mkdir(parents=True)
    if revision.commit:
        archive = copy.root.with_name(f"{copy.root.name}.tar")
        Git(lab).run("archive", f"--output={archive}", revision.commit.id)
        subprocess.run(["tar", "-xf", archive], cwd=copy.root, check=True)
    else:
        Git(lab).ensure_repository()
        listed = Git(lab).run("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        for name in set(listed.split("\0")):
            if (lab.root / name).is_file():
                (copy.root / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(lab.root / name, copy.root / name)
    borrow(lab, copy, inputs)
    Git(copy).ensure_repository()


def _upgrade(lab: Lab, copy: Lab) -> None:
    """An older commit's stage scripts cannot call the installed library."""
    upgrade(copy)
    for name in template.unresolved(copy):
        template.require_current(lab)
        click.echo(f"Using today's {name}: that commit's conflicts with the upgrade.", err=True)
        write(copy.root / name, (lab.root / name).read_bytes())


def _finding(old: Result, new: Result, comparison: Comparison) -> Finding:
    if new.problem:
        return Finding(old.run, NOT_REPRODUCED, "retraining failed; the reason is above")
    for split, evidence in old.evidence.items():
        for name in filter(evidence.has, METRICS):
            mean = evidence.values(METRICS[name]).mean()
            if not math.isclose(old.metrics[split][name], mean, rel_tol=1e-5, abs_tol=1e-9):
                edited = f"{split}.{name} in metrics.json was edited"
                return Finding(old.run, NOT_REPRODUCED, edited)
    same = "weights", "splits"
    if old.files == new.files and all(old.record[key] == new.record[key] for key in same):
        return Finding(old.run, IDENTICAL, "the weights and every metric agree to the byte")
    if old.record["inputs"] != new.record["inputs"]:
        files = some(list(old.record["inputs"]))
        return Finding(old.run, NOT_REPRODUCED, f"{files} is no longer the data it was trained on")
    changes = comparison.changes
    differences = [wording.moves(changes[part]) for part in ("libraries", "environment")]
    causes = ", ".join(filter(None, [*differences, some(changes["code"])]))
    measured = f"{wording.gap(comparison)} in {comparison.split} {METRICS[comparison.metric].label}"
    if not causes:
        return Finding(
            old.run, NOT_REPRODUCED, f"other results ({measured}) in the same environment"
        )
    # One seed has no measured noise to be within.
    noise = comparison.verdict == "identical" or (
        comparison.verdict == "inconclusive" and comparison.interval
    )
    detail = (
        f"{comparison.reason if comparison.difference is None else measured}; differs in {causes}"
    )
    return Finding(old.run, WITHIN_NOISE if noise else NOT_REPRODUCED, detail)
