"""How each class fared. A split has `y` and each seed's `predicted`; numbers give empty tables."""

from typing import Any

import numpy as np

from perceptlab.base.npz import Arrays
from perceptlab.results.record import rounded

MOST_CELLS = 900  # of confusion.csv; the emptiest are left out


def confusions(split: Arrays, classes: int) -> np.ndarray:
    """[seeds, actual, predicted] counts."""
    cells = (split["y"] * classes + predicted for predicted in split["predicted"])
    return np.stack([np.bincount(c, minlength=classes**2).reshape(classes, -1) for c in cells])


def class_scores(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Precision, recall and F1 [..., classes] from confusion counts; 0 where undefined."""
    right = np.diagonal(counts, axis1=-2, axis2=-1)
    claimed, actual = counts.sum(-2), counts.sum(-1)
    return right / claimed.clip(1), right / actual.clip(1), 2 * right / (claimed + actual).clip(1)


def macro_f1_and_recall(split: Arrays, classes: int) -> tuple[float, list[float]]:
    counts = confusions(split, classes)
    _, recall, f1 = class_scores(counts)
    return rounded(f1[:, counts[0].sum(1) > 0].mean()), list(map(rounded, recall.mean(0)))


def class_rows(split: Arrays, classes: list[str]) -> list[list[Any]]:
    rows: list[list[Any]] = [["class", "precision", "recall", "f1", "examples"]]
    if classes:
        counts = confusions(split, len(classes))
        scores = np.mean(class_scores(counts), axis=1).T  # [classes, 3]
        for name, three, size in zip(classes, scores, counts[0].sum(1), strict=True):
            rows.append([name, *map(rounded, three), size])
    return rows


def confusion_rows(split: Arrays, classes: list[str]) -> list[list[Any]]:
    rows: list[list[Any]] = [["actual", "predicted", "count"]]
    if classes:
        counts = confusions(split, len(classes)).mean(0)
        for cell in np.sort(np.argsort(-counts, axis=None, kind="stable")[:MOST_CELLS]):
            actual, predicted = divmod(cell, len(classes))
            if count := counts[actual, predicted]:
                rows.append([classes[actual], classes[predicted], rounded(count)])
    return rows
