"""A finished run, as figure plugins see it. Each part is read when first asked for."""

import json
from functools import cached_property
from itertools import count, takewhile
from pathlib import Path
from typing import Any, cast

import numpy as np

from perceptlab.base.npz import Archive, Arrays
from perceptlab.data.dataset import Split
from perceptlab.results.importance import Importance, importances
from perceptlab.results.record import read_curves
from perceptlab.training.about import RunAbout
from perceptlab.training.goals import goal_for


class RunView:
    def __init__(self, name: str, outcomes: Archive, results: Path, dataset: Path) -> None:
        self.name, self.outcomes, self._results, self._dataset = name, outcomes, results, dataset
        self.about = cast(RunAbout, outcomes.about)
        self.goal = goal_for(self.about["classes"], self.about["positive"])
        self.classes: list[str] = self.about["classes"]
        self.seeds: list[int] = self.about["seeds"]
        self.options: dict[str, Any] = self.about["specs"]["train"]["options"]

    @cached_property
    def metrics(self) -> Any:
        """metrics.json."""
        return json.loads((self._results / "metrics.json").read_bytes())

    @cached_property
    def curves(self) -> Arrays:
        """The columns of curves.csv: means over seeds, each with a NAME_std."""
        return read_curves((self._results / "curves.csv").read_bytes())

    @cached_property
    def test(self) -> Arrays:
        """`y`, `predicted` [seeds, examples], and the first seed's `answers` and `margin`.

        With probabilities, `probability` is that of each prediction. These are of `split`.
        """
        return self.outcomes[self.split]

    @cached_property
    def split(self) -> str:
        """The test split, unless the run has none."""
        return next(iter(self.metrics))

    @cached_property
    def held_out(self) -> Arrays:
        """As `test`, but of the validation rows if there are any, as choices are made on those."""
        return self.outcomes["validation"] or self.test

    @property
    def held_out_words(self) -> str:
        split = "validation" if "validation" in self.metrics else self.split
        return f"seed {self.seeds[0]}, {split} rows"

    @cached_property
    def boundary(self) -> Arrays:
        """For data in the plane, a sample (`x`, `y`) and the first seed's answers by epoch."""
        return self.outcomes["boundary"]

    @cached_property
    def hidden(self) -> Arrays:
        """The last hidden layer's outputs `a` on that sample, and the next layer's `w` and `b`."""
        return self.outcomes["hidden"]

    @cached_property
    def trace(self) -> Arrays:
        """Rosenblatt's first corrections in the plane: each point `x`, and `w` and `b` after it."""
        return self.outcomes["trace"]

    @cached_property
    def layer(self) -> Arrays:
        """`w` and `b` of the first seed's first layer, in the inputs' own units; or nothing."""
        return self.outcomes["layer"]

    @cached_property
    def importances(self) -> list[Importance]:
        """For a table, each `column` with its `importance` and `spread`, the greatest first."""
        return importances(self.outcomes)

    @cached_property
    def effects(self) -> list[Arrays]:
        """For the top columns: `name`, `kind`, some `values`, and the mean `answers` at each."""
        return list(takewhile(bool, (self.outcomes[f"effect {rank}"] for rank in count())))

    @property
    def image_shape(self) -> tuple[int, ...] | None:
        """(channels, height, width) as the model saw them, or None if the data are not images."""
        return tuple(self.about["shape"]) if len(self.about["shape"]) == 3 else None

    @property
    def axis_names(self) -> list[str]:
        """For data in the plane: a table's two columns, or else x1 and x2."""
        columns = Archive(self._dataset).about.get("columns", [])
        return [column["name"] for column in columns] if len(columns) == 2 else ["x1", "x2"]

    def examples(self, split: str) -> Split:
        """A split as the data stage stored it."""
        arrays: dict[str, np.ndarray] = Archive(self._dataset)[split]
        return Split(**arrays)
