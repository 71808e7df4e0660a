"""Tells whether two tables begin with the same rows, from digests of their targets alone.

A row is known by its place in the file. So results stay comparable whichever input columns are
there, and when rows are appended.
"""

import hashlib

import numpy as np

GROWTH = 1.04  # from each digested length to the next


def prefix_digests(targets: np.ndarray) -> list[str]:
    """Digests of ever longer beginnings of a file's targets; the last is "ROWS:digest" of all."""
    if targets.dtype.kind == "f":  # to six digits, as another program might save them
        values = np.nan_to_num(targets).astype(np.float32).view(np.int32) + 8 >> 4
    else:  # numbered as they first appear, so that a class may be renamed
        _, first, codes = np.unique(targets, return_index=True, return_inverse=True)
        values = np.argsort(np.argsort(first))[codes]
    running, found, done, length = hashlib.sha256(), list[str](), 0, 16
    while True:
        running.update(values[done:length].astype("<i4").tobytes())
        if length > len(values):
            return [*found, f"{len(values)}:{running.hexdigest()[:8]}"]
        found.append(running.hexdigest()[:4])
        done, length = length, int(length * GROWTH) + 1


def shared_rows(first: list[str], second: list[str]) -> int:
    """The rows of the shorter table, if the longer one begins with them; else 0."""
    rows = [int(digests[-1].partition(":")[0]) for digests in (first, second)]
    if rows[0] == rows[1]:
        return rows[0] if first == second else 0
    return min(rows) if all(map(str.__eq__, first[:-1], second[:-1], strict=False)) else 0
