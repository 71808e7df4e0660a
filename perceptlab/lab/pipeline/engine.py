"""`dvc repro --keep-going`, as a process that writes dvc.lock only now and then.

DVC reads and writes the whole of dvc.lock after every stage, which takes time in the square of the
number of runs. A stage that is cut off before it is written down simply runs again.
"""

import logging
import sys
import time
from typing import Any

import click
from dvc.exceptions import DvcException
from dvc.repo import Repo

from perceptlab.base.startup import start
from perceptlab.errors import explained
from perceptlab.lab.layout import Lab
from perceptlab.lab.pipeline.lockfile import sort_lock
from perceptlab.lab.pipeline.repairs import repair

WORK_PER_WRITE = 20  # the lock file gets at most a twentieth of the time


class Ledger:
    """Runs stages, and keeps those that dvc.lock does not know of yet."""

    def __init__(self) -> None:
        self.finished: dict[str, list[Any]] = {}  # by file, as a user may have more pipelines
        self.due = 0.0

    def run(self, stage: Any, **options: Any) -> Any:
        if ran := stage.reproduce(**options):
            self.finished.setdefault(stage.path, []).append(stage)
            if time.monotonic() >= self.due:
                self.write()
        return ran

    def write(self) -> None:
        began = time.monotonic()
        for stages in self.finished.values():
            stages[0].dvcfile.dump_stages(stages, update_pipeline=False)
        if self.finished:
            sort_lock(Lab())
        self.finished.clear()
        self.due = began + WORK_PER_WRITE * (time.monotonic() - began)


def _anything_to_do(lab: Lab) -> bool:
    """DVC's status finds that there is nothing to do much sooner than its repro."""
    problem = ""
    try:
        with Repo() as repo:
            if not repo.status():
                return False
    except DvcException as error:
        problem = str(error)
    repair(lab, lock_is_damaged=lab.lock.name in problem)
    return True


@click.command()
@click.argument("targets", nargs=-1)
@click.option("--force", is_flag=True)
def main(targets: tuple[str, ...], force: bool) -> None:
    start()
    ledger, log = Ledger(), logging.getLogger("dvc")
    log.setLevel(logging.INFO)
    with explained():
        try:
            if _anything_to_do(Lab()) or force:
                with Repo() as repo:
                    repo.scm_context.quiet = True  # no list of files to `git add`
                    repo.reproduce(targets, force=force, on_error="keep-going", repro_fn=ledger.run)
        except DvcException:
            log.exception("")
            sys.exit(1)
        finally:
            ledger.write()


if __name__ == "__main__":
    main()
