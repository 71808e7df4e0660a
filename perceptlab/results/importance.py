"""Permutation importance: how much worse the run's metric gets when one column is shuffled."""

import math
from typing import NamedTuple

from perceptlab.base.files import csv_text
from perceptlab.base.npz import Archive
from perceptlab.results.metrics import METRICS
from perceptlab.results.statistics import Z, squared_totals

MOST_BYTES = 80_000  # of importance.csv; the least important columns are left out


class Importance(NamedTuple):
    column: str
    importance: float  # in the metric's units; above zero if the model needs the column
    spread: float  # half the width of a 95% interval, for the luck of the rows

    @property
    def is_clear(self) -> bool:
        return self.importance > self.spread


def importances(outcomes: Archive) -> list[Importance]:
    """The most important first; none unless the run is on a table."""
    metric, found = METRICS[outcomes.about["metric"]], {}
    # Out of fold, a chance pattern between two rows counts twice: each helps to predict the other.
    twice = 2 if (outcomes.about["splitting"] or {}).get("folds") else 1
    for shuffled in filter(None, (outcomes["shuffled"], outcomes["shuffled again"])):
        before = shuffled["before"]
        for name, after in zip(shuffled["names"].tolist(), shuffled["after"], strict=True):
            change = after.mean() - before.mean()
            moved = metric.finish(after.mean(), 0) - metric.finish(before.mean(), 0)
            error = math.sqrt(twice * squared_totals(after - before, shuffled["draw"]))
            slope = moved / change if change else 1.0  # from the credit's units to the metric's
            harm = float(-metric.sign * moved) + 0.0  # never -0
            found[name] = Importance(name, harm, float(Z * error * slope))
    return sorted(found.values(), key=lambda one: -one.importance)


def importance_text(outcomes: Archive) -> str:
    lines, size = [csv_text([Importance._fields])], 0
    for name, importance, spread in importances(outcomes):
        line = csv_text([[name, float(f"{importance:.4g}"), float(f"{spread:.3g}")]])
        if (size := size + len(line.encode())) > MOST_BYTES:
            break
        lines.append(line)
    return "".join(lines)
