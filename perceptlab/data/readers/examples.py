"""What every reader gives: labelled examples that are not split yet."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from perceptlab.data.about import Column, DataAbout


class Reading(NamedTuple):
    """One column of a table."""

    column: Column
    values: np.ndarray
    useless: str | None = None  # why it makes no input


@dataclass
class Examples:
    x: np.ndarray
    labels: list[str] | None  # as the user wrote them; None if the target is a number
    y: np.ndarray  # positions in `labels`, -1 where there is none; or numbers, and NaN
    test: Examples | None = None  # if the files come split
    groups: np.ndarray | None = None  # text, "" for a row of no group
    # By name, and whatever `ignore` and `types` say, so that neither moves a row to another split:
    record: dict[str, Reading] = field(default_factory=dict)  # what a copy of a row would repeat
    times: dict[str, Reading] = field(default_factory=dict)  # what the rows might be ordered by
    about: DataAbout = field(default_factory=DataAbout)
    notes: list[str] = field(default_factory=list)
