"""Runs a sweep's jobs on a Dask cluster. The data and the lab's plugins travel to the workers."""

import logging
import pickle
import platform
import tempfile
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from perceptlab.base.files import digest, digest_json, write
from perceptlab.data.dataset import Dataset
from perceptlab.errors import LabError, explained
from perceptlab.kit.imports import LIBRARY, source_path
from perceptlab.lab.freshness import text_digest
from perceptlab.lab.layout import Lab
from perceptlab.lab.pipeline.planning import installed_versions
from perceptlab.results.wording import moves
from perceptlab.sweep.trials import Answer, Bench, Job

PATIENCE = 5  # seconds, for the scheduler to answer and for a first worker to be there

# Taken at import, so that a worker which has run since before an upgrade owns up to it.
VERSIONS = {
    "perceptlab code": digest_json(
        sorted(
            text_digest(p.read_bytes())
            for p in LIBRARY.rglob("*.py")
            if "_lab" not in p.parts[len(LIBRARY.parts) :]
        )
    )[:8],
    "python": ".".join(platform.python_version_tuple()[:2]),
    **installed_versions(["torch", "numpy", "numba", "distributed"]),
}


class Cluster:
    def __init__(self, client: Any, lab: Lab, data: Dataset, data_key: str) -> None:
        self.client, self.lab, self.data_key = client, lab, data_key
        # As a task, which the scheduler can run again. Scattered data is lost with its last copy.
        with warnings.catch_warnings(action="ignore"):  # about the size of the task
            self.data = client.submit(pickle.loads, pickle.dumps(data), pure=False)

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[int, Answer]]:
        """Dask gives a lost worker's jobs to the others."""
        import distributed

        names = {
            n for job in jobs for n in job.spec.code if not n.startswith(("perceptlab/", "stages/"))
        }
        files = {
            n: path.read_bytes() for n in sorted(names) if (path := source_path(self.lab.root, n))
        }
        shared = self.data, self.data_key, files, VERSIONS
        places = {
            self.client.submit(_attempt, job.spec, job.seed, *shared, pure=False): at
            for at, job in enumerate(jobs)
        }
        for future in distributed.as_completed(places, loop=self.client.loop):
            try:
                yield places[future], future.result()
            except (distributed.KilledWorker, distributed.CancelledError) as error:
                raise LabError(
                    f"The cluster lost a trial: {error}. Run the sweep again to resume."
                ) from None


@contextmanager
def connect(address: str, lab: Lab, data: Dataset, data_key: str) -> Iterator[Cluster]:
    try:
        import distributed
    except ImportError:
        raise LabError("--scheduler needs the `cluster` extra: pip install distributed") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):  # versions are checked below
            client = distributed.Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise LabError(
            f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`, "
            "or leave out --scheduler."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
            reported = client.run(_versions)
        except TimeoutError:
            raise LabError(f"{address} has no workers. Start some: dask worker {address}") from None
        except Exception as error:  # whatever another Python or a missing package makes of the call
            raise LabError(
                f"The workers cannot run perceptlab ({error}). Install this same version on each."
            ) from None
        for worker, versions in reported.items():
            _require_same(VERSIONS, versions, f"The worker {worker}")
        yield Cluster(client, lab, data, data_key)


def _require_same(ours: dict[str, str], theirs: dict[str, str], who: str) -> None:
    if differing := {k: [ours[k], theirs.get(k)] for k in ours if ours[k] != theirs.get(k)}:
        raise LabError(
            f"{who} has other versions (here → there): {moves(differing)}. "
            "Install the same ones, and restart it."
        )


# The rest runs in the workers.
_turn = threading.Lock()  # a job borrows torch's global generator, so a process does one at a time
_benches: dict[str, tuple[Bench, tempfile.TemporaryDirectory[str]]] = {}


def _versions() -> dict[str, str]:
    return VERSIONS


def _attempt(
    spec: Any,
    seed: int,
    data: Dataset,
    data_key: str,
    files: dict[str, bytes],
    versions: dict[str, str],
) -> Answer:
    _require_same(versions, VERSIONS, "A worker that joined later")
    key = digest(data_key.encode(), *map(str.encode, files), *files.values())
    with _turn, explained():
        if key not in _benches:
            _benches.clear()
            folder = tempfile.TemporaryDirectory(prefix="perceptlab-worker-")
            for name, content in files.items():
                write(Path(folder.name, name), content)
            _benches[key] = Bench(Lab(Path(folder.name)), data), folder
        return _benches[key][0].attempt(Job(spec, seed))
