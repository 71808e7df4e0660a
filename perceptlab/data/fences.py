"""Tells wild values, such as 999999 for "unknown", from the tail of a skewed quantity."""

import re

import numpy as np

RANGES, STEPS = 8, 60  # a gulf is wider than so many of the range so far, and of its widest step
NINES = re.compile(r"-?9{3,}(\.9*)?")


def fences(values: np.ndarray) -> tuple[float, float]:
    """The least and the greatest believable value. NaN is passed over.

    From the densest half of the distinct values, walk outwards until a gulf has few beyond it.
    """
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) < 2:
        return (float(distinct[0]),) * 2 if len(distinct) else (0.0, 0.0)
    half, last = len(distinct) // 2, len(distinct) - 1
    low = int(np.argmin(distinct[half:] - distinct[:-half]))
    high = _walk(distinct, counts, low, low + half)
    low = last - _walk(-distinct[::-1], counts[::-1], last - high, last - low)
    tame = distinct[low : _walk(distinct, counts, low, high) + 1]
    for rest, end, near in ((tame[1:], tame[0], 0), (tame[:-1], tame[-1], -1)):
        if len(rest) > 10 and is_code(end) and abs(end - rest[near]) > 2 * np.ptp(rest):
            return float(rest[0] - 2 * np.ptp(rest)), float(rest[-1] + 2 * np.ptp(rest))
    gulf = max(RANGES * np.ptp(tame), STEPS * np.diff(tame).max())
    return float(tame[0] - gulf), float(tame[-1] + gulf)


def is_code(value: float) -> bool:
    """As -999 is. Such a value need not lie as far off."""
    return bool(NINES.fullmatch(f"{value:.12g}"))


def _walk(distinct: np.ndarray, counts: np.ndarray, low: int, high: int) -> int:
    """The position of the last value before a gulf, going up from `high`."""
    steps, total = np.diff(distinct[low:]), counts.sum()
    ranges, widest = distinct[low + 1 : -1] - distinct[low], np.maximum.accumulate(steps)[:-1]
    for at in low + 1 + np.flatnonzero(steps[1:] > np.maximum(RANGES * ranges, STEPS * widest)):
        beyond, cells = distinct[at + 1 :], counts[at + 1 :].sum()
        # A code for "unknown" may fill many cells. A zero is an amount, however far off.
        few = cells <= (0.4 * total if len(beyond) <= 3 else max(5, 0.02 * total))
        if at >= high and few and len(beyond) <= len(distinct) / 3 and beyond[0] != 0:
            return int(at)
    return len(distinct) - 1


def is_wild(values: np.ndarray, limits: tuple[float, float]) -> np.ndarray:
    return (values < limits[0]) | (values > limits[1])
