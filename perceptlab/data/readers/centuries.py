"""Gives years of two digits their century, by one window of a hundred years for each column."""

import numpy as np

LATEST = 2045  # years that would end after it are taken for those of a century before


def _years(days: np.ndarray) -> np.ndarray:
    return np.floor(days).astype("M8[D]").astype("M8[Y]").astype(int) + 1970


def window_start(days: np.ndarray, short: np.ndarray) -> int:
    """The first of the hundred years that have these dates in their middle."""
    if not short.all():
        return int(np.median(_years(days[~short]))) - 50
    years = np.unique(_years(days) % 100)
    gaps = np.diff(years, append=years[0] + 100)
    last = np.lexsort((np.abs(years - 25), -gaps))[0]  # before the widest gap; of equals, near '25
    return int(LATEST - (LATEST - years[last]) % 100 + gaps[last] // 2 - 99)


def in_window(days: np.ndarray, start: int) -> np.ndarray:
    """The same dates in the hundred years from `start`."""
    years, month = _years(days), np.floor(days).astype("M8[D]").astype("M8[M]")
    moved = month + (12 * (start + (years - start) % 100 - years)).astype("m8[M]")
    return np.asarray(days + (moved.astype("M8[D]") - month.astype("M8[D]")).astype(int))
