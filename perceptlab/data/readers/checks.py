"""What could make a baseline untrustworthy: the wrong kind of target, a leak, an imbalance."""

import difflib
import re
from collections.abc import Iterator

import numpy as np

from perceptlab.data.readers.columns import recode
from perceptlab.data.readers.examples import Examples
from perceptlab.data.readers.options import MAX_CLASSES, FileOptions
from perceptlab.data.readers.quantities import Column
from perceptlab.data.readers.spelling import name_key, value_key
from perceptlab.errors import LabError

NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?(e[+-]?\d+)?")
MOST_WHOLE, MOST_FRACTIONAL = 30, 10  # distinct numbers in a target column that count as classes


def name_classes(
    parts: list[Examples], options: FileOptions
) -> tuple[list[str], np.ndarray, list[str]]:
    """The class names in order, every example's class (-1 for none), and notes."""
    keys = [[value_key(label, options.keep_case) for label in part.labels] for part in parts]
    names: dict[str, str] = {}
    for part, its_keys in zip(parts, keys, strict=True):
        used = {its_keys[code]: part.labels[code] for code in np.unique(part.y[part.y >= 0])[::-1]}
        if names and (unknown := sorted(used[key] for key in used.keys() - names.keys())):
            raise _unknown_labels(unknown, list(names.values()), options)
        names = used | names
    order, where = sorted(names), f"{options.path}: the target {options.target or ''}".strip()
    if all(map(NUMBER.fullmatch, order)):
        order.sort(key=lambda key: float(key.replace(",", ".")))
        whole = not any(re.search("[.,e]", key) for key in order)
        named = "habits" in parts[0].about  # whole numbers in arrays and folders are always classes
        most = MOST_FRACTIONAL if not whole else MOST_WHOLE if named else MAX_CLASSES
        declared = name_key(options.target or "") in map(name_key, options.types)
        if len(order) > most and not declared:
            raise LabError(
                f"{where} looks continuous: it has {len(order):,} different numbers, and "
                "perceptlab predicts classes. Sort the values into a few bands; or, if they are "
                "classes, make the column a category under `types`."
            )
    if len(order) > MAX_CLASSES:
        raise LabError(
            f"{where} has {len(order):,} classes, past the limit of {MAX_CLASSES}. Merge some."
        )
    if len(order) < 2:
        found = f"only one class, {names[order[0]]!r}" if order else "no values"
        raise LabError(f"{where} has {found}. A classifier needs examples of at least two.")
    y = np.concatenate(
        [recode(p.y, its_keys, order) for p, its_keys in zip(parts, keys, strict=True)]
    )
    unlabelled = np.count_nonzero(y < 0)
    note = f"left out {unlabelled:,} rows whose target is empty or listed under `missing`"
    return [names[key] for key in order], y, [note] if unlabelled else []


def _unknown_labels(unknown: list[str], known: list[str], options: FileOptions) -> LabError:
    def shown(label: str) -> str:
        nearest = difflib.get_close_matches(label, known, n=1, cutoff=0)[0]
        return f"{label!r} (the nearest is {nearest!r})"

    listed = ", ".join(map(shown, unknown[:10])) + (", ..." if unknown[10:] else "")
    return LabError(
        f"{options.test or options.path}: the test examples have labels that training lacks: "
        f"{listed}. Spell them as the training data does, or remove those examples."
    )


def giveaways(
    x: np.ndarray, y: np.ndarray, rows: np.ndarray, columns: list[Column]
) -> Iterator[str]:
    """Columns that all but determine the class: sorted by one, neighbours share their label."""
    rows = np.random.default_rng(0).permutation(rows)[:20_000]
    shares = np.bincount(y[rows]) / len(rows)
    by_chance = 1 - np.sum(shares**2)  # how often neighbours differ if the column tells nothing
    for at, column in enumerate(columns):
        order = rows[np.argsort(x[rows, at], kind="stable")]
        values, labels = np.nan_to_num(x[order, at], nan=np.inf), y[order]
        differ, tied = labels[1:] != labels[:-1], values[1:] == values[:-1]
        if tied.mean() >= 0.7:
            rate = differ[tied].mean()
        else:  # even a perfect threshold changes label once between each two classes
            rate = 1 if "categories" in column else (differ.sum() - len(shares) + 1) / len(differ)
        if len(rows) >= 30 and rate <= 0.03 * by_chance:
            yield (
                f"WARNING: {column['name']} alone gives the target away. If it would not be known "
                "at prediction time, list it under `ignore`."
            )


def imbalance(y: np.ndarray) -> Iterator[str]:
    counts = np.bincount(y)
    if counts.max() > 4 * counts.min():
        yield (
            f"the classes are imbalanced (the largest is {counts.max() / len(y):.0%}, the smallest "
            f"{counts.min() / len(y):.1%}): read balanced accuracy, and try "
            "`class_weights: balanced`"
        )
