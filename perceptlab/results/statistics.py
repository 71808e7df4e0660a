"""Is a difference in accuracy more than chance? Chance enters by the seeds and by the test set.

The difference of the two means gets a t-interval with the variance

    s_A^2 / n_A + s_B^2 / n_B + mean(d^2) / N

where s^2 is the variance of accuracy over n seeds, and d is each of the N examples' difference
in correctness, averaged over seeds. The degrees of freedom are Satterthwaite's. mean(d^2) is the
variance of d if nothing changed; unlike var(d), it does not vanish on a handful of examples that
happen to agree.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

ALPHA = 0.05
MOST_SEEDS = 1000
POWER_MARGIN = 0.84  # standard errors that make success 80% likely


@dataclass(frozen=True)
class Difference:
    estimate: float  # after - before
    interval: tuple[float, float]
    p_value: float
    seed_variance: float  # s_A^2 + s_B^2
    example_variance: float  # what the examples would contribute with endless seeds
    seeds: int

    def seeds_needed(self, alpha: float = ALPHA) -> int | None:
        """Seeds a side that would settle a difference of this size; None if no number would."""
        seeds = np.arange(self.seeds + 1, MOST_SEEDS + 1)
        from_seeds = self.seed_variance / seeds
        bar = stdtrit(2 * seeds - 2, 1 - alpha / 2) * np.sqrt(from_seeds + self.example_variance)
        enough = seeds[abs(self.estimate) > bar + POWER_MARGIN * np.sqrt(from_seeds)]
        return int(enough[0]) if len(enough) and self.seed_variance else None


def difference(before: np.ndarray, after: np.ndarray) -> Difference:
    """Each side is [seeds, examples]: what each seed earned on each example, such as 0 or 1."""
    d, examples = after.mean(0) - before.mean(0), before.shape[1]
    sides = [side for side in (before, after) if len(side) > 1]
    spreads = [float(side.mean(1).var(ddof=1)) for side in sides]
    # Each source of variance, with its degrees of freedom.
    parts = [(s / len(side), len(side) - 1) for s, side in zip(spreads, sides, strict=True)]
    parts.append((float(np.mean(d**2)) / examples, max(examples - 1, 1)))
    estimate, variance = float(d.mean()), sum(part for part, _ in parts)
    seeds = min(map(len, sides), default=1)
    if variance < 1e-24:
        return Difference(0.0, (0.0, 0.0), 1.0, 0.0, 0.0, seeds)
    freedom = variance**2 / sum(part**2 / df for part, df in parts)
    half = float(stdtrit(freedom, 1 - ALPHA / 2)) * math.sqrt(variance)
    p_value = 2 * float(stdtr(freedom, -abs(estimate) / math.sqrt(variance)))
    wobble = sum(side.var(0, ddof=1).mean() / len(side) for side in sides) / examples
    lasting = max(parts[-1][0] - float(wobble), 0.0)
    interval = estimate - half, estimate + half
    return Difference(estimate, interval, p_value, sum(spreads), lasting, seeds)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values so that the chance of any false alarm among them stays at ALPHA."""
    adjusted, floor = [1.0] * len(p_values), 0.0
    for rank, at in enumerate(np.argsort(p_values)):
        floor = adjusted[at] = max(floor, min(1.0, (len(p_values) - rank) * p_values[at]))
    return adjusted
