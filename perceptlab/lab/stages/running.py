"""What every stage script does before and after its work."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from perceptlab.base.spec import Spec
from perceptlab.base.workers import exit_with_parent
from perceptlab.errors import LabError, explained
from perceptlab.lab.freshness import Files, changes
from perceptlab.lab.layout import Lab


@contextmanager
def stage(kind: str, name: str = "") -> Iterator[tuple[Lab, Spec]]:
    """Give the stage its spec, and fail unless that is current at both ends.

    DVC notes the dependencies once a stage is over. An edit made meanwhile would be recorded as
    the source of results that never saw it.
    """
    lab = Lab()
    exit_with_parent()
    with explained():
        spec = _read(lab.spec(kind, name))
        _require_current(lab, spec)
        yield lab, spec
        _require_current(lab, spec)


def _read(path: Path) -> Spec:
    try:
        return Spec(**json.loads(path.read_bytes()))
    except FileNotFoundError, ValueError:
        raise LabError(f"{path} is missing or damaged. Run `make`, which says why.") from None


def _require_current(lab: Lab, spec: Spec) -> None:
    if changed := changes(spec, Files(lab)):
        raise LabError(
            f"{', '.join(changed)} changed since the pipeline started. Run `make` again."
        )
