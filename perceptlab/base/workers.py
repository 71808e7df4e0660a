"""Runs jobs side by side, a process per core.

A forked worker starts at once, with the data and the imports. But a fork leaves threads behind,
and whatever waits for them hangs or fails: autograd's on a machine with a GPU, CUDA's, OpenMP's,
a notebook's. So a process forks only on Linux, and only while it is seen to have no such thread.
Otherwise, and always on macOS, joblib starts fresh interpreters and maps the data into them.
"""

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
from functools import cache
from pathlib import Path
from typing import Any

from perceptlab.errors import PLUGIN_FILES, LabError, explained

WATCHER = "exit_with_parent"

_job: Callable[[int], Any]  # set in each forked worker, which inherits it without pickling


def cores() -> int:
    asked = os.environ.get("PERCEPTLAB_WORKERS", "")
    if asked and not (asked.isdigit() and int(asked)):
        raise LabError(f"PERCEPTLAB_WORKERS is {asked!r}. Set it to a whole number from 1 up.")
    return int(asked or os.process_cpu_count() or 1)


def exit_with_parent() -> None:
    """End this process when the one that started it ends, even by SIGKILL."""
    starter = multiprocessing.parent_process()  # noted before the start: it may have ended already
    parent = starter.pid if starter else os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, name=WATCHER, daemon=True).start()


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")  # a slow search of the loaded libraries


def one_thread() -> Any:
    """Keep NumPy's BLAS to one thread: its sums, and so the results, can depend on the count."""
    return _thread_pools().limit(limits=1)


def can_fork() -> bool:
    harmless = 1 + sum(thread.name == WATCHER for thread in threading.enumerate())
    for _ in range(5 if sys.platform == "linux" else 0):
        if len(list(Path("/proc/self/task").iterdir())) <= harmless:
            return True
        time.sleep(0.005)  # a thread that was just joined is listed for a moment longer
    return False


def side_by_side[Item, Result](
    job: Callable[[Item], Result], items: Sequence[Item], *, apart: bool = True, brief: bool = False
) -> list[Result]:
    """`[job(item) for item in items]`, on all cores."""
    results = dict(as_finished(job, items, apart=apart, brief=brief))
    return [results[index] for index in range(len(items))]


def as_finished[Item, Result](
    job: Callable[[Item], Result], items: Sequence[Item], *, apart: bool = True, brief: bool = False
) -> Iterator[tuple[int, Result]]:
    """Each item's position and result, as soon as it is ready.

    Jobs stay in this process unless they may run `apart`. So do `brief` ones where there is no
    forking, since a fresh interpreter takes seconds to import torch.
    """

    def numbered(index: int) -> tuple[int, Result]:
        with explained():
            return index, job(items[index])

    width = min(cores(), len(items)) if apart else 1
    try:
        if width > 1 and can_fork():
            yield from _forked(numbered, len(items), width)
        elif width > 1 and not brief:
            yield from _spawned(numbered, len(items), width)
        else:
            yield from enumerate(map(job, items))
    except BrokenProcessPool:
        raise LabError(
            "A worker process died, perhaps for lack of memory. "
            "Try again; PERCEPTLAB_WORKERS=1 uses the least."
        ) from None


def _forked[Result](job: Callable[[int], Result], count: int, width: int) -> Iterator[Result]:
    global _job
    _job = job
    # Five seeds on two cores would leave a core idle for the last one. Starting the last three
    # together lets the system share both cores among them.
    last_wave = width + count % width
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(last_wave, multiprocessing.get_context("fork"), _start)
    waiting, running = deque(range(count)), set[Future[Result]]()
    try:
        while waiting or running:
            while waiting and (len(running) < width or len(running) + len(waiting) <= last_wave):
                running.add(pool.submit(_work, waiting.popleft()))
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                running.remove(future)
                yield future.result()
    finally:
        if running:
            for worker in set(multiprocessing.active_children()) - others:
                worker.kill()
        pool.shutdown(cancel_futures=True)


def _spawned[Result](job: Callable[[int], Result], count: int, width: int) -> Iterator[Result]:
    from joblib import Parallel, delayed

    plugins = list(sys.path), sorted(PLUGIN_FILES)  # with other plugins, joblib starts anew
    start: Any = {"initializer": _start, "initargs": plugins}
    pool = Parallel(width, return_as="generator_unordered", mmap_mode="c", batch_size=1, **start)
    yield from pool(delayed(job)(index) for index in range(count))


def _start(path: Sequence[str] = (), plugin_files: Sequence[str] = ()) -> None:
    sys.path[:0] = path
    PLUGIN_FILES.update(plugin_files)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C, and ends its workers
    exit_with_parent()
    # Workers are for the CPU. If it saw a GPU, torch's Adam would claim memory there in each.
    os.environ["CUDA_VISIBLE_DEVICES"] = ""


def _work(index: int) -> Any:
    return _job(index)
