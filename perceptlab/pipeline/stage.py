"""What every stage script does before and after its work."""

from collections.abc import Iterator
from contextlib import contextmanager

from perceptlab.errors import LabError, explained
from perceptlab.layout import Lab
from perceptlab.pipeline.spec import Files, Spec
from perceptlab.workers import exit_with_parent


@contextmanager
def stage(kind: str, name: str = "") -> Iterator[tuple[Lab, Spec]]:
    """Give the stage its spec, and fail unless that is current at both ends.

    DVC notes the dependencies once a stage is over. An edit made meanwhile would be recorded as
    the source of results that never saw it.
    """
    lab = Lab()
    exit_with_parent()
    with explained():
        spec = Spec.read(lab.spec(kind, name))
        _require_current(lab, spec)
        yield lab, spec
        _require_current(lab, spec)


def _require_current(lab: Lab, spec: Spec) -> None:
    if changes := spec.changes(Files(lab)):
        raise LabError(
            f"{', '.join(changes)} changed since the pipeline started. Run `make` again."
        )
