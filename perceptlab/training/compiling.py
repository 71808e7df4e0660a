"""Compiles Rosenblatt's rules with Numba: they take an example at a time, so Python is slow."""

import inspect
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import click
import numba
import numpy as np
from numba.extending import register_jitable

from perceptlab.base.files import digest, user_cache
from perceptlab.errors import PLUGIN_FILES, BrokenPlugin

Rule = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray, int, float], bool]
FAST = {"reassoc", "contract"}  # sums may be reordered, which lets them use vector instructions


def compiled[Function](function: Function) -> Function:
    """Mark a function that a rule may be, or call. From Python it still runs as it is written."""
    return register_jitable(fastmath=FAST)(function)


@compiled
def dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


@compiled
def scores_of(w: np.ndarray, x: np.ndarray) -> np.ndarray:
    """w x: [classes, inputs], [inputs] -> [classes]."""
    z = np.empty(len(w))
    for k in range(len(w)):
        z[k] = dot(w[k], x)
    return z


@compiled
def rival(z: np.ndarray, right: int) -> int:
    """The class with the highest score, other than the right one."""
    best = 1 if right == 0 else 0
    for other in range(len(z)):
        if other != right and z[other] > z[best]:
            best = other
    return best


def rehearse(rule: Rule, state: Any, x: np.ndarray, y: np.ndarray, lr: float) -> None:
    """Show the rule a first example: in plain Python, which checks indexes, and then compiled."""
    w, b = state[0].copy(), state[1].copy()
    where = f"{inspect.getfile(rule)}: `{rule.__name__}`"
    if rule(w, b, x, y, 0, lr) and x[0].any() and not w.any():
        raise BrokenPlugin(f"{where} left the weights at zero. Change them in place, as `+=` does.")
    try:
        visitor(rule)((w, b), (w, b), x, y, np.arange(1), 0, lr, 0, 1)
    except numba.NumbaError as error:
        said = [line.strip() for line in click.unstyle(str(error)).splitlines()]
        cause = next((line for line in said[::-1] if re.match(r"(\w+Error: |Untyped)", line)), "")
        raise BrokenPlugin(
            f"{where} cannot be compiled. Keep to loops, arithmetic on arrays, `dot`, and "
            f"functions marked `@compiled`. {cause}"
        ) from error


@cache
def visitor(rule: Rule) -> Any:
    """The loop that shows examples to a rule."""

    def visit(state, sums, x, y, rows, start, lr, stride, most):  # type: ignore[no-untyped-def]
        """From rows[start], until `most` mistakes: where to go on, and the mistakes made.

        The state, which is w and b, is added to `sums` after every `stride` visits.
        """
        (w, b), (w_sum, b_sum), mistakes = state, sums, 0
        for at in range(start, len(rows)):
            mistakes += rule(w, b, x, y, rows[at], lr)
            if stride and at % stride == 0:
                w_sum += w
                b_sum += b
            if mistakes == most:
                return at + 1, mistakes
        return len(rows), mistakes

    # Numba notices edits only to a function's own file, so file the code under all that it may use.
    home = Path(inspect.getfile(rule))
    files = [Path(__file__), home, *sorted({*home.parent.glob("_*.py"), *map(Path, PLUGIN_FILES)})]
    sources = (file.read_bytes() for file in files if file.exists())
    numba.config.CACHE_DIR = str(user_cache() / "numba" / digest(rule.__name__.encode(), *sources))
    return numba.njit(cache=True, fastmath=FAST)(visit)
