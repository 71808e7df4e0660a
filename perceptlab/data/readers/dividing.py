"""Splits the user's examples so that nothing in validation or test was seen in training."""

import hashlib

import numpy as np

from perceptlab.data.dataset import SPLITS
from perceptlab.data.readers.options import FileOptions
from perceptlab.data.splitting import assign
from perceptlab.errors import LabError

LEFT_OUT, TEST = -1, SPLITS.index("test")


def divide(
    x: np.ndarray,
    y: np.ndarray,
    classes: list[str],
    own_rows: int,
    groups: np.ndarray | None,
    options: FileOptions,
) -> tuple[np.ndarray, list[str]]:
    """Each row's position in SPLITS, or LEFT_OUT; and notes.

    Rows past `own_rows` came as the test set.
    """
    family = row_numbers(x)
    repeats = len(family) - len(np.unique(family))
    notes = [f"{repeats:,} rows repeat another's inputs; such rows stay in one split"] * bool(
        repeats
    )
    if groups is not None:
        family = _joined(family, groups)
    part = np.where(y < 0, LEFT_OUT, np.where(np.arange(len(y)) < own_rows, 0, TEST)).astype(
        np.int8
    )
    if (leaked := (part == 0) & np.isin(family, family[part == TEST])).any():
        part[leaked] = LEFT_OUT
        notes.append(
            f"left out {leaked.sum():,} training rows whose inputs or group are in the test set"
        )
    free = part == 0
    shares = [options.validation, options.test_share if own_rows == len(y) else 0.0]
    if free.any():
        part[free] = assign(y[free], shares, options.seed, family[free])

    needed = [number for number, share in enumerate([1.0, *shares]) if share]
    for label, name in enumerate(classes):
        if not np.isin(needed, part[free & (y == label)]).all():
            rows = family[free & (y == label)]
            raise LabError(
                f"{options.path}: the class {name!r} is too small to split. It has {len(rows)} "
                f"examples to draw on, in {len(np.unique(rows))} groups (identical rows stay "
                f"together), and needs at least {len(needed)} groups of its own. Add examples, "
                "merge it into another class, or remove its rows."
            )
    if not (part == TEST).any():
        raise LabError(f"{options.test or options.path}: none of the test examples has a label.")
    return part, notes


def row_numbers(x: np.ndarray) -> np.ndarray:
    """The same number for identical rows."""
    hashes = bytearray()
    for start in range(0, len(x), 10_000):
        for row in np.ascontiguousarray(x[start : start + 10_000]):
            hashes += hashlib.sha256(row).digest()[:8]
    return np.unique(np.frombuffer(hashes, np.uint64), return_inverse=True)[1]


def _joined(family: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """One number for all rows that are linked, by being identical or by sharing a group."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    grouped = groups != ""
    group = np.unique(groups[grouped], return_inverse=True)[1] + len(family)
    links = coo_array((np.ones(len(group)), (family[grouped], group)), shape=(2 * len(family),) * 2)
    return np.asarray(connected_components(links, directed=False)[1][family])
