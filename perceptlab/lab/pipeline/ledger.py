"""Asks DVC what must run, and tells it what has. All that `make` needs of DVC's insides is here.

DVC reads and writes the whole of dvc.lock after every stage, which takes time in the square of the
number of runs. Here that is done now and then: a stage cut off before then simply runs again.
"""

import logging
import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from dvc.exceptions import DvcException
from dvc.repo import Repo, lock_repo
from dvc.stage.exceptions import StageCmdFailedError

from perceptlab.errors import LabError
from perceptlab.lab.layout import Lab
from perceptlab.lab.pipeline.lockfile import mend_lock, sort_lock

WORK_PER_WRITE = 20  # the lock file gets at most a twentieth of the time
Stage = Any


def is_up_to_date() -> bool:
    """DVC's status finds that there is nothing to do much sooner than its repro."""
    try:
        with Repo() as repo:
            return not repo.status()
    except DvcException:
        return False


class Ledger:
    def __init__(self, repo: Any, targets: Sequence[str], force: bool) -> None:
        self.force, self.unwritten, self.due = force, dict[str, list[Stage]](), 0.0
        self.needs: dict[Stage, list[Stage]] = {}  # in DVC's order, each with those it waits for

        def note(stage: Stage, upstream: list[Stage], **_: object) -> None:
            self.needs[stage] = upstream

        repo.reproduce(targets, repro_fn=note)

    def run_by_dvc(self, stage: Stage) -> None:
        if stage.reproduce(force=self.force):
            self._keep(stage)

    def must_run(self, stage: Stage) -> bool:
        """DVC skips the stage, or restores it from its cache, or clears its outputs and turns to
        the shell. Given a shell that always fails, it leaves just that last step to us."""
        usual, os.environ["SHELL"] = os.environ["SHELL"], shutil.which("false") or "false"
        try:
            self.run_by_dvc(stage)
        except StageCmdFailedError:
            return True
        finally:
            os.environ["SHELL"] = usual
        return False

    def record(self, stage: Stage) -> None:
        """As `dvc commit` does. What is not to be cached stays out of the cache of runs too."""
        stage.save(run_cache=all(out.use_cache for out in stage.outs))
        stage.commit()
        self._keep(stage)

    def _keep(self, stage: Stage) -> None:
        self.unwritten.setdefault(stage.path, []).append(stage)  # a user may have more pipelines

    def write(self, only_if_due: bool = False) -> None:
        began = time.monotonic()
        if self.unwritten and not (only_if_due and began < self.due):
            for stages in self.unwritten.values():
                stages[0].dvcfile.dump_stages(stages, update_pipeline=False)
            sort_lock(Lab())
            self.unwritten.clear()
            self.due = began + WORK_PER_WRITE * (time.monotonic() - began)


@contextmanager
def open_ledger(targets: Sequence[str], force: bool, quiet: bool) -> Iterator[Ledger]:
    logging.getLogger("dvc").setLevel(logging.WARNING if quiet else logging.INFO)
    try:
        with Repo() as repo, lock_repo(repo):
            repo.scm_context.quiet = True  # no list of files to `git add`
            try:
                ledger = Ledger(repo, targets, force)
            except DvcException as error:
                if Lab().lock.name not in str(error):
                    raise
                mend_lock(Lab())
                ledger = Ledger(repo, targets, force)
            ledger.due = time.monotonic() + 5
            try:
                yield ledger
            finally:
                ledger.write()
    except DvcException as error:
        earlier: BaseException | None = error
        while earlier := earlier and earlier.__context__:
            if isinstance(earlier, KeyboardInterrupt):  # which DVC tripped over on its way out
                raise earlier from None
        cause = f" ({error.__cause__})" if error.__cause__ else ""
        raise LabError(f"DVC stopped: {error}{cause}") from None
