"""`dvc repro`, with the groundwork that DVC leaves to its user."""

import fcntl
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from perceptlab.errors import LabError
from perceptlab.lab.git import Git
from perceptlab.lab.layout import Lab
from perceptlab.lab.params import Params, check_outline, require_run
from perceptlab.lab.pipeline.planning import write_plan
from perceptlab.lab.revisions import Workspace
from perceptlab.lab.template import require_current
from perceptlab.results.result import Result


class Unfinished(LabError):
    """Some runs failed. The results of the others are still worth showing."""

    def __init__(self, message: str, results: Sequence[Result]) -> None:
        super().__init__(message)
        self.results = [result for result in results if not result.problem]


def run_stages(lab: Lab, targets: Sequence[str], force: bool) -> bool:
    """True if none failed."""
    flags = ["--force"] if force else []
    return run_dvc(lab, ["perceptlab.lab.pipeline.engine", *targets, *flags])


def run_dvc(lab: Lab, module_and_arguments: Sequence[str], **streams: Any) -> bool:
    """Run DVC, or the engine around it, so that its stages get this Python and a POSIX shell."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    environment = {**os.environ, "PATH": path, "SHELL": "/bin/sh"}
    command = [sys.executable, "-m", *module_and_arguments]
    with subprocess.Popen(command, cwd=lab.root, env=environment, **streams) as process:

        def stop(*_: object) -> None:
            process.terminate()  # with --keep-going, it would take Ctrl-C for one failed stage
            raise KeyboardInterrupt

        usual = signal.signal(signal.SIGINT, stop)
        try:
            return process.wait() == 0
        finally:
            signal.signal(signal.SIGINT, usual)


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
    with taking_turns(lab):
        require_current(lab)
        Git(lab).ensure_repository()
        params = check_outline(lab.params.read_bytes())
        for run in runs:
            require_run(params, run)
        broken = write_plan(lab).broken  # a broken plugin or an absent file holds up only its users
        if runs:
            needed = {"figures", "evaluate"}.union(*(_needs(params, run) for run in runs))
            broken = {key: reason for key, reason in broken.items() if key in needed}
        working = [run for run in runs or params["runs"] if not _needs(params, run) & set(broken)]
        last = "evaluate" if "figures" in broken else "plot"
        targets = [f"{last}@{run}" for run in working] if runs or broken else []
        done = bool(broken and not targets) or run_stages(lab, targets, force)
        # DVC misses an edit that keeps a file's size and time, and files behind a linked folder.
        # After a merge, its lock may pair one side's inputs with the other's outputs.
        results = list(map(Workspace(lab).result, working))
        if done and (stale := [f"{last}@{result.run}" for result in results if result.problem]):
            done = run_stages(lab, stale, force=True)
            results = list(map(Workspace(lab).result, working))
        if broken or not done:
            failed = [] if done else ["A stage failed: see its error above. `make` tries it again."]
            raise Unfinished("\n".join([*broken.values(), *failed]), results)
        return results


def _needs(params: Params, run: str) -> set[str]:
    dataset = params["runs"][run].get("dataset")
    return {f"runs.{run}", f"datasets.{dataset}", f"files.{dataset}"}
