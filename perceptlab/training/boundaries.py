"""Records a model's answers over the plane as it learned, so that figures need no model."""

import numpy as np

from perceptlab.base.npz import Arrays
from perceptlab.data.dataset import Dataset, Split
from perceptlab.training.goals import decide
from perceptlab.training.members import Member

GRID, SAMPLE, FEW = 72, 200, 10


def is_planar(data: Dataset) -> bool:
    """Whether these are classes of points in the plane."""
    coded = any("categories" in column for column in data.about.get("columns", []))
    plane = data.train.x.shape[1:] == (2,) and not coded and not np.isnan(data.train.x).any()
    return plane and bool(data.classes)


def trace_boundaries(member: Member, train: Split, snapshots: dict[int, Arrays]) -> Arrays:
    """Each snapshot's answers on a grid, and on one fixed sample of the training points.

    The grid holds the `probability` of class 1, or failing that its `score`; with more than two
    classes it holds the `winner`.
    """
    model = member.model
    x, y = train.take(np.random.default_rng(0).permutation(len(train.y))[:SAMPLE])
    seen = np.vstack([x, [-1, -1]]) if len(x) <= FEW else x  # the first lines pass near the origin
    room = 0.12 * np.where(np.ptp(seen, axis=0) > 0, np.ptp(seen, axis=0), 8)
    axes = np.linspace(seen.min(0) - room, seen.max(0) + room, GRID).T
    grid = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 2)
    inputs = member.inputs(np.vstack([grid, x]).astype(x.dtype if x.dtype.kind == "f" else float))
    fields, predicted = [], []
    for weights in snapshots.values():
        model.load(weights)
        scores = model.scores(inputs)
        chances = model.probabilities(scores)
        if member.goal.outputs > 2:
            kind, values = "winner", decide(scores)
        elif chances is not None:
            kind, values = "probability", chances[:, 1]
        else:
            kind, values = "score", scores[:, 0] if scores.shape[1] == 1 else np.diff(scores)[:, 0]
        fields.append(values[: len(grid)].reshape(GRID, GRID).astype(np.float32))
        predicted.append(decide(scores[len(grid) :]))
    frames = {"epochs": np.array(list(snapshots)), "predicted": np.stack(predicted)}
    return {"x": x, "y": y, "axes": axes, kind: np.stack(fields), **frames}
