"""Is a difference more than chance? Chance enters by the seeds and by the held-out rows.

The difference of the two means gets a t-interval with the variance

    s_A^2 / n_A + s_B^2 / n_B + sum(D^2) / N^2

where s^2 is the variance of the metric over n seeds, and D is the difference in credit, averaged
over seeds and summed over one draw: a row, or a group or stretch of the N rows. The degrees of
freedom are Satterthwaite's. sum(D^2) is what the variance would be if nothing had changed; unlike
the usual estimate, it does not vanish on a handful of draws that happen to agree. For out-of-fold
rows, see Bayle, Bayle, Janson and Mackey (2020), "Cross-validation confidence intervals for test
error".
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from perceptlab.results.evidence import Evidence
from perceptlab.results.metrics import Metric

ALPHA, POWER, MOST_SEEDS = 0.05, 0.8, 1000
Z = 1.96  # standard errors either side, for 95%


def _special() -> Any:
    from scipy import special  # slow to import, and many commands do without

    return special


@dataclass(frozen=True)
class Difference:
    before: np.ndarray  # [seeds]: the metric on the rows that both sides have
    after: np.ndarray
    rows: int  # how many those are
    variance: float
    freedom: float
    example_variance: float  # what the rows would contribute with endless seeds

    @property
    def estimate(self) -> float:
        return float(self.after.mean() - self.before.mean())

    @property
    def interval(self) -> tuple[float, float]:
        half = float(_special().stdtrit(self.freedom, 1 - ALPHA / 2)) * math.sqrt(self.variance)
        return self.estimate - half, self.estimate + half

    @property
    def p_value(self) -> float:
        distance = abs(self.estimate) / math.sqrt(self.variance) if self.variance else 0.0
        return 2 * float(_special().stdtr(self.freedom, -distance))

    def seeds_needed(self, alpha: float = ALPHA) -> int | None:
        """Seeds a side that would settle a difference of this size; None if no number would.

        A few seeds leave their own spread in doubt, so the chance is a mean over what it may be.
        """
        sides = [side for side in (self.before, self.after) if len(side) > 1 and np.ptp(side)]
        if not sides:
            return None
        special, spreads = _special(), np.array([side.var(ddof=1) for side in sides])
        freedom = spreads.sum() ** 2 / np.sum(spreads**2 / [len(side) - 1 for side in sides])
        likely = spreads.sum() * freedom / special.chdtri(freedom, np.linspace(0.005, 0.995, 100))
        seeds = np.arange(min(map(len, sides)) + 1, MOST_SEEDS + 1)[:, None]
        from_seeds, bar = likely / seeds, special.stdtrit(len(sides) * (seeds - 1), 1 - alpha / 2)
        bar = bar * np.sqrt(from_seeds + self.example_variance)
        chance = special.ndtr((abs(self.estimate) - bar) / np.sqrt(from_seeds)).mean(1)
        return next((int(count) for count in seeds[chance >= POWER, 0]), None)


def difference(before: Evidence, after: Evidence, metric: Metric) -> Difference:
    """On the rows that both sides have, of which there must be some."""
    _, ours, theirs = np.intersect1d(before.place, after.place, return_indices=True)
    same = before.rows == after.rows and len(ours) == len(before.place) == len(after.place)
    sides, name = ((before, ours), (after, theirs)), metric.credit
    means = [np.array(side.by_seed[name]) for side, _ in sides]
    if not same:  # move each side's means from all its rows to the shared ones
        for at, (side, rows) in enumerate(sides):
            whole = side.credit[name] if len(side.place) == side.rows else means[at]
            means[at] = means[at] + side.credit[name][rows].mean() - whole.mean()
    variance = min(before, after, key=lambda side: side.rows).variance
    values = [np.asarray(metric.finish(mean, variance)) for mean in means]
    middle = float(np.mean([mean.mean() for mean in means])) or 1.0
    slope = (metric.finish(1.001 * middle, variance) - metric.finish(middle, variance)) / middle
    slope *= 1000

    d = slope * (after.credit[name][theirs] - before.credit[name][ours])
    draw = min((side.draw[rows] for side, rows in sides), key=lambda draws: len(np.unique(draws)))
    shrink = max(before.shrink, after.shrink) if same else 1.0
    # Each source of variance, with its degrees of freedom.
    parts = [(float(v.var(ddof=1)) / len(v), len(v) - 1.0) for v in values if len(v) > 1]
    parts.append((shrink * squared_totals(d, draw), max(effective_draws(draw) - 1, 1)))
    total = sum(part for part, _ in parts)
    freedom = 1 / sum((part / total) ** 2 / df for part, df in parts) if total else 1.0
    wobble = sum(side.wobble[name] / len(side.by_seed[name]) for side, _ in sides)
    lasting = max(parts[-1][0] - shrink * slope**2 * wobble / len(d), 0.0)
    shared = before.rows if same else len(d)
    return Difference(values[0], values[1], shared, total, freedom, lasting)


def squared_totals(values: np.ndarray, draw: np.ndarray) -> float:
    totals = np.bincount(np.unique(draw, return_inverse=True)[1], values)
    return float(totals @ totals) / len(values) ** 2


def effective_draws(draw: np.ndarray) -> float:
    """Their number, or less if a few of them hold most of the rows."""
    return 1 / squared_totals(np.ones(len(draw)), draw)


def plausible_range(evidence: Evidence, metric: Metric) -> tuple[float, float]:
    """Where accuracy or RMSE would lie on endless seeds and rows like these, 95% sure."""
    values, (low, high) = evidence.values(metric), _range_by_rows(evidence, metric)
    mean, luck = float(values.mean()), Z * float(values.std()) / math.sqrt(len(values) - 1 or 1)
    low, high = mean - math.hypot(mean - low, luck), mean + math.hypot(high - mean, luck)
    return max(low, 0.0), min(high, 1.0 if metric.percent else math.inf)


def _range_by_rows(evidence: Evidence, metric: Metric) -> tuple[float, float]:
    credit, mean = evidence.credit[metric.credit], float(np.mean(evidence.by_seed[metric.credit]))
    draws = effective_draws(evidence.draw) / evidence.shrink
    variance = evidence.shrink * squared_totals(credit - credit.mean(), evidence.draw)
    if metric.percent:  # Wilson's interval, for as many rows as the draws are worth
        n = min(max(mean * (1 - mean) / variance if variance else 0, draws), evidence.rows)
        half = Z * math.sqrt(mean * (1 - mean) / n + Z**2 / (4 * n**2))
        low, high = ((mean + Z**2 / (2 * n) + side * half) / (1 + Z**2 / n) for side in (-1, 1))
        return max(float(low), 0.0), min(float(high), 1.0)
    # A mean of squares is nearly chi-squared, whose cube root is nearly normal.
    freedom = min(2 * mean**2 / variance if variance else math.inf, evidence.rows)
    root = 2 / (9 * freedom)
    low, high = (mean / max(1 - root + side * Z * root**0.5, 0.1) ** 3 for side in (1, -1))
    return metric.finish(low, evidence.variance), metric.finish(high, evidence.variance)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values so that the chance of any false alarm among them stays at ALPHA."""
    adjusted, floor = [1.0] * len(p_values), 0.0
    for rank, at in enumerate(np.argsort(p_values)):
        floor = adjusted[at] = max(floor, min(1.0, (len(p_values) - rank) * p_values[at]))
    return adjusted
