"""What every reader gives: labelled examples that are not split yet."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass
class Examples:
    x: np.ndarray
    labels: list[str]  # as the user wrote them; two that mean the same are merged later
    y: np.ndarray  # positions in `labels`; -1 where there is none
    test: "Examples | None" = None  # if the files come split
    groups: np.ndarray | None = None  # text, "" for a row of no group
    about: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
