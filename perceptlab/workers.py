"""Runs jobs side by side, a process per core. Forked workers share the data and the imports."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from perceptlab.errors import LabError, explained

Item = TypeVar("Item")
Result = TypeVar("Result")

_job: Callable[[Any], Any]  # set in each worker; a fork inherits it, so it need not be pickled


def cores() -> int:
    asked = os.environ.get("PERCEPTLAB_WORKERS", "")
    if asked and not (asked.isdigit() and int(asked)):
        raise LabError(f"PERCEPTLAB_WORKERS is {asked!r}. Set it to a whole number from 1 up.")
    usable = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return int(asked or usable or 1)


def exit_with_parent() -> None:
    """End this process when the one that started it ends, even by SIGKILL."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def side_by_side(
    job: Callable[[Item], Result], items: Sequence[Item], *, fork: bool = True
) -> list[Result]:
    """`[job(item) for item in items]`, on all cores."""
    results = dict(as_finished(job, items, fork=fork))
    return [results[index] for index in range(len(items))]


def as_finished(
    job: Callable[[Item], Result], items: Sequence[Item], *, fork: bool = True
) -> Iterator[tuple[int, Result]]:
    """Each item's position and result, as soon as it is ready."""
    width = min(cores(), len(items))
    if width <= 1 or not fork:
        yield from enumerate(map(job, items))
        return
    # Five seeds on two cores would leave a core idle for the last one. Starting the last three
    # together lets the system share both cores among them.
    last_wave = width + len(items) % width
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(
        last_wave, multiprocessing.get_context("fork"), _start, (lambda index: job(items[index]),)
    )
    waiting = deque(range(len(items)))
    running: dict[Future[Result], int] = {}
    try:
        while waiting or running:
            while waiting and (len(running) < width or len(running) + len(waiting) <= last_wave):
                index = waiting.popleft()
                running[pool.submit(_work, index)] = index
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
    except BrokenProcessPool:
        raise LabError(
            "A worker process died, perhaps for lack of memory. "
            "Try again; PERCEPTLAB_WORKERS=1 uses the least."
        ) from None
    finally:
        if running:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
        pool.shutdown(cancel_futures=True)


def _start(job: Callable[[int], Any]) -> None:
    global _job
    _job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C, and ends its workers
    exit_with_parent()
    threadpool_limits(1)  # a fork has none of its parent's threads, and OpenMP would wait for them


def _work(index: int) -> Any:
    with explained():
        return _job(index)
