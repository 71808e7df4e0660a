"""Rosenblatt's first corrections, one by one: the point that was wrong, and the line after it."""

import math

import numpy as np
from matplotlib.figure import Figure

from perceptlab.drawing.canvas import class_points, heading, new_figure
from perceptlab.drawing.view import RunView
from perceptlab.options import PluginOptions, option

COLUMNS = 3


class Options(PluginOptions):
    points: int = option(20, "Drawn only for training sets of at most this many points.", ge=1)


def draw(run: RunView, options: Options) -> Figure | None:
    if not (run.trace and run.boundary and len(run.classes) == 2):
        return None
    x, y, trace = run.boundary["x"], run.boundary["y"], run.trace
    if len(y) > options.points:
        return None
    w, b, count = trace["w"][:, 0], trace["b"][:, 0], len(trace["b"])
    # The view takes in each line's nearest point to the data, so that no line is out of sight.
    feet = x.mean(0) - w * ((w @ x.mean(0) + b) / (w**2).sum(1).clip(1e-12))[:, None]
    seen = np.vstack([x, feet])
    middle, reach = (seen.max(0) + seen.min(0)) / 2, 0.7 * np.ptp(seen, axis=0).max() or 1
    rows = math.ceil(count / COLUMNS)
    figure, panels = new_figure(
        6.6, 2.5 * rows + 0.7, COLUMNS, rows=rows, left=0.45, top=1.2, bottom=0.35, gaps=(0.25, 0.6)
    )
    for at, axes in enumerate(panels[:count]):
        class_points(axes, x, y, run.classes)
        axes.scatter(
            trace["x"][at, 0], trace["x"][at, 1], s=330, facecolors="none", edgecolors="black"
        )
        axes.set(xlim=middle[0] + [-reach, reach], ylim=middle[1] + [-reach, reach])
        axes.locator_params(nbins=4)
        if w[at].any():
            along = feet[at] + [-w[at, 1], w[at, 0]]
            axes.axline(tuple(feet[at]), tuple(along), color="#222222")
        else:
            axes.text(0.5, 0.05, "w = 0: no line", transform=axes.transAxes, ha="center")
        lines = [
            f"{at + 1}. corrects {pair(trace['x'][at])}",
            f"w = {pair(w[at])}, b = {b[at]:.3g}",
        ]
        if "alpha" in trace and len(y) <= 6:
            lines[1] += f"\nalpha = {pair(trace['alpha'][at])}"
        axes.set_title("\n".join(lines), fontsize=9)
    for axes in panels[count:]:
        axes.set_axis_off()
    key = "○ class {}, ☆ class {}; x1 across, x2 up".format(*run.classes)
    heading(figure, run.name, f", seed {run.seeds[0]}: each correction, at the ringed point\n{key}")
    return figure


def pair(values: np.ndarray) -> str:
    return f"({', '.join(f'{value + 0:.3g}' for value in values)})"
