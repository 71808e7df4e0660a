"""Starts stage scripts from a process that has already imported the slow libraries.

A launcher only imports and forks. Each stage is a process of its own, so nothing passes from one
to the next. Where forking is not safe, it imports nothing, and each stage starts afresh.
"""

import importlib
import multiprocessing
import os
import runpy
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, NamedTuple

from perceptlab.base.startup import start
from perceptlab.base.workers import can_fork, exit_with_parent


class Script(NamedTuple):
    stage: str
    command: Sequence[str]  # a module, and its arguments
    log: str | None  # a file for its output; None to leave that as it is


class Launcher:
    """Send scripts to `line`; it answers with each one's stage and exit status."""

    def __init__(self, folder: Path, modules: Sequence[str]) -> None:
        self.line, theirs = multiprocessing.Pipe()
        command = [sys.executable, "-m", __name__, str(theirs.fileno()), *modules]
        deaf = partial(signal.signal, signal.SIGINT, signal.SIG_IGN)  # `make` hears Ctrl-C for it
        self.process = subprocess.Popen(
            command, cwd=folder, pass_fds=[theirs.fileno()], preexec_fn=deaf
        )
        self.is_busy = False
        theirs.close()

    def close(self) -> None:
        self.line.close()  # at which it ends any stage that still runs, and then itself
        if not self.is_busy:
            self.process.kill()  # it may still be importing
        self.process.wait()


def _serve(line: Connection, modules: Sequence[str]) -> None:
    start()
    exit_with_parent()
    for module in modules if can_fork() else ():
        with suppress(Exception):  # a stage that needs it will say what is wrong
            importlib.import_module(module)
    running: dict[Any, tuple[str, Any]] = {}
    try:
        while True:
            for ready in wait([line, *running]):
                if ready is line:
                    script = Script(*line.recv())
                    context: Any = multiprocessing.get_context("fork" if can_fork() else "spawn")
                    process = context.Process(target=_run, args=(*script,))
                    process.start()
                    running[process.sentinel] = script.stage, process
                else:
                    stage, process = running.pop(ready)
                    process.join()
                    line.send((stage, process.exitcode))
    except EOFError, OSError:
        for _, process in running.values():
            process.kill()
            process.join()


def _run(stage: str, command: Sequence[str], log: str | None) -> None:
    os.environ.update(DVC_STAGE=stage, DVC_ROOT=str(Path.cwd()))  # as DVC would
    if log:
        with Path(log).open("wb") as file:
            os.dup2(file.fileno(), 1)
            os.dup2(file.fileno(), 2)
    sys.argv = list(command)
    try:
        runpy.run_module(command[0], run_name="__main__", alter_sys=True)
    finally:
        for worker in multiprocessing.active_children():
            worker.terminate()  # joblib keeps idle workers, for which this process would wait


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])), sys.argv[2:])
    os._exit(0)  # unloading torch takes longer than many a stage
