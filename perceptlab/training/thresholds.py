"""From which probability the positive class is predicted."""

import re
from typing import NamedTuple

import numpy as np

from perceptlab.base.npz import Arrays
from perceptlab.errors import LabError

WISH = re.compile(r"(?:(recall|precision) *[=: ] *)?(\d*\.?\d+)(%?)")


class Threshold(NamedTuple):
    value: float
    note: str


def choose_threshold(wish: float | str, positive: str, cuts: Arrays) -> Threshold:
    """`wish` is a probability, or such as "recall=0.9". `cuts` are from held-out rows."""
    parsed = WISH.fullmatch(wish.strip().lower() if isinstance(wish, str) else f"{wish:.12f}")
    if not parsed or (value := float(parsed[2]) / (100 if parsed[3] else 1)) > 1:
        raise LabError(f"--threshold {wish}: write a probability, recall=0.9 or precision=0.8.")
    if aim := parsed[1]:
        if not cuts:
            raise LabError(f"A wanted {aim} is set on validation rows, and this model kept none.")
        if not len(enough := np.flatnonzero(cuts[aim] >= value - 1e-12)):
            raise LabError(
                f"No threshold gives that {aim} for {positive!r}. The highest on held-out rows is "
                f"{cuts[aim].max():.1%}."
            )
        value = float(cuts["threshold"][enough[0 if aim == "recall" else -1]])
    note = f"Predicting {positive!r} from a probability of {value:.4g}."
    if cuts and len(above := np.flatnonzero(cuts["threshold"] >= value)):
        at = above[-1]
        note += (
            f" On held-out rows that catches {cuts['recall'][at]:.1%} of them, and "
            f"{cuts['precision'][at]:.1%} of {cuts['flagged'][at]:,.0f} alarms are right."
        )
    return Threshold(value, note)
