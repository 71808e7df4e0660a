"""Tells whether targets run in spells over time, and cuts time into stretches."""

import numpy as np

SAMPLE = 50_000
FEWEST_TIMES = 10
ALARM = 3.3  # standard errors; chance passes it for a few tables in a thousand


def likeness(times: np.ndarray, y: np.ndarray, numeric: bool, draws: np.ndarray) -> float:
    """By how many standard errors rows close in time have more alike targets than chance gives.

    Rows of one draw (a group, or copies) are alike anyway, so only pairs across draws count.
    """
    rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(times)))[:SAMPLE]
    if 2 * np.isnan(times).sum() > len(times) or len(np.unique(times[rows])) < FEWEST_TIMES:
        return 0.0
    rows = rows[np.argsort(times[rows], kind="stable")]
    _, codes, counts = np.unique(y[rows], return_inverse=True, return_counts=True)
    draws, shares = np.unique(draws[rows], return_inverse=True)[1], counts / len(rows)
    rank = (np.cumsum(shares) - shares / 2 - 0.5)[codes]

    def within(reach: int) -> float:
        lags = np.unique(np.linspace(1, reach, 24).astype(int))
        a = np.concatenate([np.arange(len(rows) - lag) for lag in lags])
        b = np.concatenate([np.arange(lag, len(rows)) for lag in lags])
        a, b = a[draws[a] != draws[b]], b[draws[a] != draws[b]]
        alike = rank[a] * rank[b]
        if not numeric:
            alike = (codes[a] == codes[b]) - shares[codes[a]] - shares[codes[b]] + shares @ shares
        pair = np.minimum(draws[a], draws[b]) * len(rows) + np.maximum(draws[a], draws[b])
        sums = np.bincount(np.unique(pair, return_inverse=True)[1], alike)  # one for two draws
        return float(sums.sum() / np.sqrt(sums @ sums + 1e-12))

    farthest = max(1, len(rows) // 30)
    return max(map(within, {1, min(8, farthest), farthest}))


def stretches(times: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Numbers the rows by consecutive stretches of about these shares. Equal times share one."""
    _, codes, counts = np.unique(times, return_inverse=True, return_counts=True)
    middles = (np.cumsum(counts) - counts / 2) / len(times)
    cuts = np.searchsorted(middles, np.cumsum(shares)[:-1] / shares.sum())
    if len(counts) >= len(shares):  # however many rows share a time, no stretch is empty
        order = np.arange(len(cuts))
        cuts = np.maximum.accumulate((cuts - order).clip(1, len(counts) - len(cuts))) + order
    return np.searchsorted(cuts, codes, side="right")
