"""A finished run, as figure plugins see it. Each part is read when first asked for."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from perceptlab.archive import Archive, Arrays
from perceptlab.data.dataset import Split
from perceptlab.layout import Lab
from perceptlab.results.record import read_curves


class RunView:
    def __init__(self, lab: Lab, name: str) -> None:
        self.lab, self.name = lab, name
        self.outcomes = Archive(lab.outcomes(name))
        self.about = self.outcomes.about
        self.classes: list[str] = self.about["classes"]
        self.seeds: list[int] = self.about["seeds"]
        self.options: dict[str, Any] = self.about["specs"]["train"]["options"]

    @cached_property
    def metrics(self) -> Any:
        """metrics.json."""
        return json.loads((self.lab.results(self.name) / "metrics.json").read_bytes())

    @cached_property
    def curves(self) -> Arrays:
        """The columns of curves.csv: means over seeds, each with a NAME_std."""
        return read_curves((self.lab.results(self.name) / "curves.csv").read_bytes())

    @cached_property
    def test(self) -> Arrays:
        """`y`, `predicted` [seeds, examples], and the first seed's `margin` and `probability`."""
        return self.outcomes["test"]

    @cached_property
    def boundary(self) -> Arrays:
        """For data in the plane, a sample (`x`, `y`) and the first seed's answers by epoch."""
        return self.outcomes["boundary"]

    @cached_property
    def layer(self) -> Arrays:
        """`w` and `b` of the first seed's first layer, in the inputs' own units; or nothing."""
        return self.outcomes["layer"]

    @property
    def image_shape(self) -> tuple[int, ...] | None:
        """(channels, height, width) as the model saw them, or None if the data are not images."""
        return tuple(self.about["shape"]) if len(self.about["shape"]) == 3 else None

    def examples(self, split: str) -> Split:
        """A split as the data stage stored it."""
        arrays: dict[str, np.ndarray] = Archive(self.lab.dataset(self.options["dataset"]))[split]
        return Split(**arrays)


def drawn_files(lab: Lab, run: str) -> list[Path]:
    """What the plot stage made in figures/RUN. Anything else there is the user's."""
    index = lab.figure_index(run)
    try:
        names = [*json.loads(index.read_bytes())["files"], index.name]
    except (OSError, ValueError):
        return []
    return [file for file in sorted(index.parent.iterdir()) if file.name in names]
