"""One run's results, as they are in the workspace or in a commit."""

import json
from dataclasses import dataclass, field
from typing import Any

from perceptlab.base.spec import Spec


@dataclass(frozen=True)
class Result:
    run: str
    record: dict[str, Any] = field(default_factory=dict)  # empty if it cannot be read
    files: dict[str, bytes] = field(default_factory=dict)
    problem: str | None = None  # why these are not the results of the revision's params and code

    @property
    def metrics(self) -> Any:
        return json.loads(self.files["metrics.json"])

    def spec(self, stage: str) -> Spec:
        return Spec(**self.record["specs"][stage])


@dataclass(frozen=True)
class Side:
    """One side of a comparison."""

    result: Result | None  # None if the revision has no such run
    revision: str
    commit: str | None = None
    subject: str | None = None
