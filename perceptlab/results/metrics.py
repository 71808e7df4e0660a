"""The metrics: which credit each is made from, which way is up, and how it is written."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    credit: str  # see training/goals.py
    sign: int = 1  # -1 if less is better
    percent: bool = False
    finish: Callable[[Any, float], Any] = lambda mean, variance: mean  # given that of the targets

    def text(self, value: float, spread: float | None = None) -> str:
        digits = self._digits(value)
        wobble = f"{100 * spread:.2f}" if spread and self.percent else f"{spread or 0:,.{digits}f}"
        shown = f"{value:.2%}" if self.percent else f"{value:,.{digits}f}"
        return f"{shown} ± {wobble}" if wobble.strip("0.") else shown

    def change(self, difference: float, interval: Sequence[float] | None = None) -> str:
        """In points, if the metric is a percentage."""
        digits = max(self._digits(max(map(abs, interval or [difference]))) - 1, 0)
        first, *bounds = (
            f"{100 * value:+.2f}" if self.percent else f"{value:+,.{digits}f}"
            for value in (difference, *(interval or ()))
        )
        return f"{first} [{', '.join(bounds)}]" if bounds else first

    def _digits(self, value: float) -> int:
        """Four decimals, or four figures for an error in the target's own units."""
        own_units = self.name in ("rmse", "mae") and value
        return max(0, 3 - math.floor(math.log10(abs(value)))) if own_units else 4


METRICS = {
    metric.name: metric
    for metric in (
        Metric("accuracy", "accuracy", "accuracy", percent=True),
        Metric("balanced_accuracy", "balanced accuracy", "balanced_accuracy", percent=True),
        Metric("log_loss", "log loss", "log_loss", -1),
        Metric("auc", "ROC AUC", "auc"),
        Metric("average_precision", "average precision", "average_precision"),
        Metric("rmse", "RMSE", "squared_error", -1, finish=lambda mean, _: abs(mean) ** 0.5),
        Metric("mae", "MAE", "absolute_error", -1),
        Metric("r2", "R²", "squared_error", finish=lambda mean, var: 1 - mean / (var or 1)),
    )
}
