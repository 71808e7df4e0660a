"""What could make a baseline untrustworthy: the wrong kind of target, a leak, an imbalance."""

import difflib
from collections.abc import Iterator

import numpy as np

from perceptlab.data.about import Column
from perceptlab.data.fences import fences, is_code, is_wild
from perceptlab.data.readers.columns import recode
from perceptlab.data.readers.examples import Examples
from perceptlab.data.readers.options import MAX_CLASSES, FileOptions
from perceptlab.data.readers.spelling import value_key
from perceptlab.data.readers.tasks import FEWEST, NUMBER
from perceptlab.data.readers.wild import named_rows
from perceptlab.errors import LabError

SLIPS = 3  # the most targets that are left out just for being far from the rest


def name_classes(
    parts: list[Examples], options: FileOptions
) -> tuple[list[str], np.ndarray, list[str]]:
    """The class names in order, every example's class (-1 for none), and notes."""
    keys = [[value_key(label, options.keep_case) for label in part.labels or []] for part in parts]
    names: dict[str, str] = {}
    for part, its_keys in zip(parts, keys, strict=True):
        labels = part.labels or []
        used = {its_keys[code]: labels[code] for code in np.unique(part.y[part.y >= 0])[::-1]}
        if names and (unknown := sorted(used[key] for key in used.keys() - names.keys())):
            raise _unknown_labels(unknown, list(names.values()), options)
        names = used | names
    order, where = sorted(names), f"{options.path}: the target {options.target or ''}".strip()
    if all(map(NUMBER.fullmatch, order)):
        order.sort(key=lambda key: float(key.replace(",", ".")))
    if len(order) > MAX_CLASSES:
        raise LabError(
            f"{where} has {len(order):,} classes, past the limit of {MAX_CLASSES}. Merge some, "
            "or, if they are numbers, set `task: regression`."
        )
    if len(order) < 2:
        found = f"only one class, {names[order[0]]!r}" if order else "no values"
        raise LabError(f"{where} has {found}. A classifier needs examples of at least two.")
    y = np.concatenate(
        [recode(p.y, its_keys, order) for p, its_keys in zip(parts, keys, strict=True)]
    )
    return [names[key] for key in order], y, list(_unlabelled(y < 0))


def tame_numbers(
    parts: list[Examples], options: FileOptions
) -> tuple[list[str], np.ndarray, list[str]]:
    """As `name_classes`, for a target that is a number: NaN where it is missing or wild."""
    y = np.concatenate([part.y for part in parts]).astype(float)
    own, notes = len(parts[0].y), list(_unlabelled(np.isnan(y)))
    low, high = fences(y[:own])
    if low == high:
        raise LabError(
            f"{options.path}: the target {options.target or 'y'} needs at least two different "
            "numbers. Choose another `target`."
        )
    wild = np.flatnonzero(is_wild(y, (low, high)))
    coded = np.array([is_code(value) for value in y[wild]], bool)
    if np.count_nonzero(~coded) > SLIPS:  # a kind of their own, as wholesale orders among retail
        wild = wild[coded]
    if len(wild):
        y[wild] = np.nan
        notes.append(f"left out {named_rows(wild, own)}: the target is far from all the others")
    return [], y, notes


def _unlabelled(rows: np.ndarray) -> Iterator[str]:
    if rows.any():
        yield f"left out {rows.sum():,} rows whose target is empty or listed under `missing`"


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
    x: np.ndarray,
    y: np.ndarray,
    rows: np.ndarray,
    draws: np.ndarray,
    columns: list[Column],
    time: str | None,
) -> Iterator[str]:
    """Columns that all but determine the target: sorted by one, neighbours have the same.

    Rows of one draw (a group, or copies) are alike anyway, so only pairs across draws count.
    """
    rows = np.random.default_rng(0).permutation(rows)[:20_000]
    numeric = y.dtype.kind == "f"
    _, codes, counts = np.unique(y[rows], return_inverse=True, return_counts=True)
    shares = counts / len(rows)
    ranks = (np.cumsum(shares) - shares / 2)[codes]
    # How far neighbours are apart if the column tells nothing; and, for classes, if it is a
    # perfect threshold, which still changes label once between each two.
    by_chance = ranks.var() / 3 if numeric else 1 - np.sum(shares**2)
    telling = 0.03 if numeric else 0.1  # of two even classes, a column that is 97.5% right
    changes = 0 if numeric else len(shares) - 1
    for at, column in enumerate(columns):
        order = np.argsort(x[rows, at], kind="stable")
        values, steps = np.nan_to_num(x[rows[order], at], nan=np.inf), np.diff(ranks[order])
        differ, tied = steps**2 if numeric else steps != 0, values[1:] == values[:-1]
        across = np.diff(draws[rows[order]]) != 0
        differ, tied = differ[across], tied[across]
        if len(differ) < 29:
            continue
        if tied.mean() >= 0.7:
            rate = differ[tied].mean()
        else:
            rate = 1 if "categories" in column else (differ.sum() - changes) / len(differ)
        if rate <= telling * by_chance and column["name"] != time:
            yield (
                f"WARNING: {column['name']} alone gives the target away. If it would not be known "
                "at prediction time, list it under `ignore`."
            )


def tiny(y: np.ndarray, classes: list[str]) -> Iterator[str]:
    names = [repr(classes[at]) for at in np.flatnonzero(np.bincount(y[y >= 0]) < FEWEST)]
    if names:
        listed = ", ".join(names[:10]) + (", ..." if names[10:] else "")
        yield f"classes with too few examples to test, which stay in training: {listed}"


def imbalance(y: np.ndarray) -> Iterator[str]:
    counts = np.unique(y, return_counts=True)[1]
    if counts.max() > 4 * counts.min():
        yield (
            f"the classes are imbalanced (the largest is {counts.max() / len(y):.0%}, the smallest "
            f"{counts.min() / len(y):.1%}): read balanced accuracy, and try "
            "`class_weights: balanced`"
        )
