"""Decides whether a target that is written in numbers names classes or measures something."""

import re
from collections.abc import Sequence

import numpy as np

from perceptlab.data.readers.options import MAX_CLASSES

NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?(e[+-]?\d+)?")
MOST_WHOLE, MOST_FRACTIONAL = 30, 10  # distinct numbers in a target column that count as classes
FEWEST = 3  # rows of a class, for any of them to be tested


def is_quantity(keys: Sequence[str], counts: np.ndarray, labelled: bool) -> bool:
    """`labelled` is for where whole numbers usually are classes, as in an array of labels."""
    most = MAX_CLASSES
    if all(map(NUMBER.fullmatch, keys)):
        whole = not any(re.search("[.,e]", key) for key in keys)
        most = MOST_FRACTIONAL if not whole else MAX_CLASSES if labelled else MOST_WHOLE
    near_empty = int(np.sum(counts < FEWEST)) / max(1, len(keys))
    allowed = 0.5 if len(keys) <= MOST_FRACTIONAL else 0.1 if labelled else 0
    return len(keys) > most or (len(keys) > 2 and near_empty > allowed)


def task_note(numeric: bool, could_be_either: bool = True) -> str:
    task, other = ("regression", "classification") if numeric else ("classification", "regression")
    return f"the task is {task}" + (
        f"; for {other}, set `task` (--task)" if could_be_either else ""
    )
