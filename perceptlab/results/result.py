"""One run's results, as they are in the workspace or in a commit."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from perceptlab.base.spec import Spec
from perceptlab.results.evidence import Evidence, read_evidence
from perceptlab.results.metrics import METRICS, Metric


@dataclass(frozen=True)
class Result:
    run: str
    record: dict[str, Any] = field(default_factory=dict)  # empty if it cannot be read
    files: dict[str, bytes] = field(default_factory=dict)
    problem: str | None = None  # why these are not the results of the revision's params and code

    @cached_property
    def metrics(self) -> Any:
        return json.loads(self.files["metrics.json"])

    @cached_property
    def evidence(self) -> dict[str, Evidence]:
        """By held-out split."""
        splits = self.record["splits"].items()
        return {name: read_evidence(split) for name, split in splits if name != "train"}

    def spec(self, stage: str) -> Spec:
        return Spec(**self.record["specs"][stage])

    @property
    def dataset(self) -> str:
        return self.record["specs"]["train"]["options"]["dataset"]

    @property
    def last_split(self) -> str:
        """The test split, unless there is none."""
        return list(self.record["splits"])[-1]

    @property
    def shown(self) -> Metric:
        """The metric that people read first."""
        return METRICS["accuracy" if self.record["classes"] else "rmse"]

    @property
    def judged_by(self) -> str:
        return self.record.get("metric", "accuracy")

    def recall(self, split: str) -> np.ndarray:
        """[classes], as a mean over seeds."""
        stored = self.record["splits"][split]
        if "support" not in stored:
            return np.array(stored.get("recall", []))
        evidence, sizes = self.evidence[split], stored["support"]  # format 1
        y = np.repeat(np.arange(len(sizes)), sizes)[evidence.place]
        right = np.bincount(y, evidence.credit["accuracy"], len(sizes))
        return right / np.bincount(y, minlength=len(sizes)).clip(1)


@dataclass(frozen=True)
class Side:
    """One side of a comparison."""

    result: Result | None  # None if the revision has no such run
    revision: str
    commit: str | None = None
    subject: str | None = None
