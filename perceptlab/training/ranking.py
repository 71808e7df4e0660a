"""How well scores rank one class above the rest. `actual` says who belongs to it.

These metrics are no mean over examples. So each example's credit is the metric plus that
example's influence on it: the credits average to the metric, and vary as the metric would.
"""

import numpy as np

from perceptlab.base.npz import Arrays

MOST_CUTS = 2000


def _levels(actual: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, ...]:
    """The distinct scores, falling; each example's level; the positives and negatives at each."""
    levels, level = np.unique(-scores, return_inverse=True)
    positives = np.bincount(level, actual)
    return -levels, level, positives, np.bincount(level) - positives


def auc_credit(actual: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The chance that a positive outscores a negative, with DeLong's placement values."""
    _, level, positives, negatives = _levels(actual, scores)
    outscored_by = (positives.cumsum() - positives / 2) / positives.sum()
    outscores = 1 - (negatives.cumsum() - negatives / 2) / negatives.sum()
    auc, share = positives @ outscores / positives.sum(), actual.mean()
    influence = (outscores[level] - auc) / share, (outscored_by[level] - auc) / (1 - share)
    return auc + np.where(actual, *influence)


def average_precision_credit(actual: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The mean, over the positives, of the precision when the cut is made at each."""
    _, level, positives, negatives = _levels(actual, scores)
    flagged = (positives + negatives).cumsum()
    precision = positives.cumsum() / flagged
    average = positives @ precision / positives.sum()
    # An example also moves the precision at every cut that flags it.
    gain, loss = ((positives / flagged * p)[::-1].cumsum()[::-1][level] for p in (1, precision))
    return average + (actual * (precision[level] - average + gain) - loss) / actual.mean()


def cuts(actual: np.ndarray, scores: np.ndarray) -> Arrays:
    """What flagging every score from each `threshold` up would give, the highest first."""
    levels, _, positives, negatives = _levels(actual, scores)
    hits, alarms = positives.cumsum(), negatives.cumsum()
    curve = {"threshold": levels, "recall": hits / hits[-1], "precision": hits / (hits + alarms)}
    curve |= {"false_alarms": alarms / alarms[-1], "flagged": hits + alarms}
    progress = np.floor((curve["recall"] + curve["false_alarms"]) * MOST_CUTS / 2)
    kept = np.diff(progress, prepend=-1) > 0
    return {name: values[kept] for name, values in curve.items()}
