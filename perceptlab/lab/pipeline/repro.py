"""`dvc repro`, with the groundwork that DVC leaves to its user."""

import fcntl
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from perceptlab.errors import LabError
from perceptlab.kit.imports import LIBRARY
from perceptlab.lab.git import Git
from perceptlab.lab.layout import Lab
from perceptlab.lab.params import Params, check_outline, require_run
from perceptlab.lab.pipeline.engine import Engine, engine_for
from perceptlab.lab.pipeline.repairs import repair
from perceptlab.lab.template import require_current

if TYPE_CHECKING:
    from perceptlab.results.result import Result


class Unfinished(LabError):
    """Some runs failed. The results of the others are still worth showing."""

    def __init__(self, message: str, results: Sequence[Result]) -> None:
        super().__init__(message)
        self.results = [result for result in results if not result.problem]


def stage_environment() -> dict[str, str]:
    """DVC runs a stage under $SHELL, with whichever python comes first on PATH."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    return {**os.environ, "PATH": path, "SHELL": "/bin/sh"}


@contextmanager
def taking_turns(lab: Lab) -> Iterator[None]:
    """One pipeline at a time in a lab. The system frees the lock however its holder ends."""
    lab.build.mkdir(exist_ok=True)
    with (lab.build / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            click.echo("Waiting for another `make` in this lab to finish.", err=True)
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def reproduce(lab: Lab, runs: Sequence[str] = (), force: bool = False) -> list[Result]:
    """Bring all runs, or the named ones, up to date."""
    os.environ.update(stage_environment())
    with taking_turns(lab), chdir(lab.root), engine_for(lab) as engine:
        require_current(lab)
        params = check_outline(lab.params.read_bytes())
        for run in runs:
            require_run(params, run)
        if expecting := force or _was_edited(lab):
            engine.warm_up(runs or list(params["runs"]))

        # These take a while to import, and the launchers are at work by now.
        from perceptlab.lab.pipeline.ledger import is_up_to_date
        from perceptlab.lab.pipeline.planning import write_plan
        from perceptlab.lab.revisions import Workspace

        Git(lab).ensure_repository()
        broken = write_plan(lab).broken  # a broken plugin or an absent file holds up only its users
        if runs:
            needed = {"figures", "evaluate"}.union(*(_needs(params, run) for run in runs))
            broken = {key: reason for key, reason in broken.items() if key in needed}
        working = [run for run in runs or params["runs"] if not _needs(params, run) & set(broken)]
        last, failures = "evaluate" if "figures" in broken else "plot", list(broken.values())
        targets = [f"{last}@{run}" for run in working] if runs or broken else []
        idle = bool(broken and not targets) or (not expecting and is_up_to_date())
        done = idle or _run(engine, targets, force)
        # DVC misses an edit that keeps a file's size and time, and files behind a linked folder.
        # After a merge, its lock may pair one side's inputs with the other's outputs.
        results = list(map(Workspace(lab).result, working))
        if done and (stale := [f"{last}@{result.run}" for result in results if result.problem]):
            done = _run(engine, stale, force=True)
            results = list(map(Workspace(lab).result, working))
        lab.made.touch()
        if not done:
            failures.append("A stage failed: see its error above. `make` tries it again.")
        if failures:
            raise Unfinished("\n".join(failures), results)
        return results


def _run(engine: Engine, targets: list[str], force: bool) -> bool:
    repair(engine.lab)
    return engine.run(targets, force)


def _was_edited(lab: Lab) -> bool:
    """A quick guess at whether there is work to do. Only the speed depends on it."""
    sources = lab.params, *lab.plugins.glob("*/*.py"), *LIBRARY.glob("*/*.py")
    since = lab.made.stat().st_mtime_ns if lab.made.exists() else 0
    return any(path.exists() and path.stat().st_mtime_ns > since for path in sources)


def _needs(params: Params, run: str) -> set[str]:
    dataset = params["runs"][run].get("dataset")
    return {f"runs.{run}", f"datasets.{dataset}", f"files.{dataset}"}
