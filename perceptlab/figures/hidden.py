"""The points as the last hidden layer sees them, where the output layer needs only a line."""

import numpy as np
from matplotlib.figure import Figure

from perceptlab.drawing.canvas import class_points, heading, legend_below, new_figure
from perceptlab.drawing.view import RunView


def draw(run: RunView, options: None) -> Figure | None:
    if not (run.hidden and len(run.classes) == 2):
        return None
    a, w, b = (run.hidden[name].astype(float) for name in "awb")
    w, b = w[1] - w[0], b[1] - b[0]  # class 1 wins where a.w + b > 0
    figure, (before, after) = new_figure(6.6, 4, 2, left=0.8, top=0.65, bottom=0.9, gaps=(0.35, 0))
    class_points(before, run.boundary["x"], run.boundary["y"], run.classes)
    before.set(title="the inputs", xlabel="x1", ylabel="x2")
    if len(w) == 2:
        view, normal, offset = a, w, b
        after.set(xlabel="hidden unit 1", ylabel="hidden unit 2")
    else:
        view, normal, offset = flattened(a, w, b), np.array([1.0, 0.0]), 0.0
        after.set(xlabel="distance from the output's plane", ylabel="widest direction in it")
    class_points(after, view, run.boundary["y"], run.classes)
    after.set(xlim=after.get_xlim(), ylim=after.get_ylim())
    if normal.any():
        nearest = -offset * normal / (normal @ normal)
        along = nearest + np.array([-normal[1], normal[0]])
        after.axline(tuple(nearest), tuple(along), color="#222222", label="the output layer's line")
    after.set_title(f"after {len(w)} hidden units")
    heading(figure, run.name, f", seed {run.seeds[0]}, on training points")
    legend_below(figure, after)
    return figure


def flattened(a: np.ndarray, w: np.ndarray, b: float) -> np.ndarray:
    """[points, 2]: looking along the plane a.w + b = 0, so that it is the line where x is 0."""
    length = np.linalg.norm(w) or 1
    within = a - np.outer(a @ w, w) / length**2
    u, sizes, _ = np.linalg.svd(within - within.mean(0), full_matrices=False)
    return np.column_stack([(a @ w + b) / length, u[:, 0] * sizes[0]])
