"""Turns a table's columns into the table network's inputs, each of which is a ramp.

A ramp rises from 0 to its `height` as its `source` goes from `start` to `start + width`, and is 0
above `top`. That one shape covers a number, a bin between two quantiles, a category and a gap.
Robust scaling follows RealMLP (Holzmüller, Grinsztajn and Steinwart, 2024), and the bins are the
piecewise-linear encoding of Gorishniy, Rubachev and Babenko (2022).
"""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from perceptlab.base.npz import Arrays

FIELDS = "source", "start", "width", "height", "top"
BUDGET = 1024  # about the most bins, and the most categories, that a table's columns share
SAMPLE = 20_000  # rows that the quantiles are taken from


def squash(z: Any) -> Any:
    """Nearly z for ordinary values and never beyond 3, so that a wild cell does no harm."""
    z = z.clip(-1e6, 1e6)
    return z / (1 + z * z / 9) ** 0.5


def fit_ramps(x: np.ndarray, coded: Sequence[bool], bins: int, steepness: float) -> Arrays:
    """From one member's training rows. `coded` says which columns hold categories."""
    x, columns = x[:: -(-len(x) // SAMPLE)], x.shape[1]
    bins = min(bins, BUDGET // max(columns - sum(coded), 1))
    most_categories = max(8, BUDGET // max(sum(coded), 1))
    center, spread, ramps = np.zeros(columns), np.ones(columns), list[tuple[Any, ...]]()
    for at, column in enumerate(x.T):
        known = np.sort(column[~np.isnan(column)]).astype(float)
        if len(known) < len(column):
            ramps.append((columns + at, 0, 1, 1, np.inf))  # sources past the columns mark gaps
        if coded[at]:
            codes, counts = np.unique(known[known >= 0], return_counts=True)
            common = np.argsort(-counts, kind="stable")[: most_categories if len(codes) > 2 else 1]
            ramps += [(at, codes[k] - 1, 1, 1, codes[k]) for k in common if counts[k] > 1]
        elif len(known) and known[0] < known[-1]:
            low, center[at], high = known[np.array([1, 2, 3]) * len(known) // 4]
            spread[at] = (high - low) / 1.35 or np.median(np.abs(known[known != low] - low))
            ramps.append((at, -3, 6, 6, np.inf))
            quantiles = known[np.linspace(0, len(known) - 1, bins + 1).astype(int)]
            edges = np.unique(squash((quantiles - center[at]) / spread[at]).astype(np.float32))
            height = steepness / max(len(edges) - 1, 1) ** 0.5
            pairs = itertools.pairwise(edges if len(edges) > 2 else [])
            ramps += [(at, start, end - start, height, np.inf) for start, end in pairs]
    table = np.array(ramps, np.float32).reshape(-1, len(FIELDS))
    fitted = dict(zip(FIELDS, table.T, strict=True))
    return fitted | {"center": center, "spread": spread, "coded": np.array(coded)}


def stacked(members: Sequence[Arrays]) -> dict[str, Tensor]:
    """Each [members, 1, ...]. Members with fewer ramps get some of no height."""
    size, ramps = max(1, *(len(member["source"]) for member in members)), {}
    for name in members[0]:
        parts = [member[name] for member in members]
        if name in FIELDS:
            parts = [np.pad(p, (0, size - len(p)), constant_values=name == "width") for p in parts]
        ramps[name] = torch.from_numpy(np.stack(parts)[:, None])
    return ramps | {"source": ramps["source"].long(), "mean": torch.zeros(len(members), 1, size)}


def expand(ramps: Mapping[str, Tensor], x: Tensor) -> Tensor:
    """Stored rows [members, rows, columns] -> centred inputs [members, rows, inputs]."""
    gaps = x.isnan()
    z = squash(((x - ramps["center"]) / ramps["spread"]).float())
    z = torch.where(gaps, -ramps["coded"].float(), torch.where(ramps["coded"], x.float(), z))
    v = torch.cat([z, gaps.float()], 2).gather(2, ramps["source"].expand(-1, x.shape[1], -1))
    v = torch.where(v > ramps["top"], ramps["start"], v)
    v = v.sub_(ramps["start"]).div_(ramps["width"]).clamp_(0, 1)
    return v.mul_(ramps["height"]).sub_(ramps["mean"])
