"""The confusion matrix on the test set, as the share of each actual class."""

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from perceptlab.drawing.canvas import abridged, heading, new_figure
from perceptlab.drawing.view import RunView
from perceptlab.results.classes import confusions

TINTS = ["white", "#4a9fd0"]  # black reads on them all


def draw(run: RunView, options: None) -> Figure | None:
    if not run.classes:
        return None
    size = len(run.classes)
    names = [abridged(name, 18) if size <= 50 else str(at) for at, name in enumerate(run.classes)]
    counts = confusions(run.test, size).sum(0)
    shares = 100 * counts / counts.sum(1, keepdims=True).clip(1)
    side, labels = (
        min(2.8 + 0.22 * size, 11 if size <= 50 else 5),
        0.55 + 0.085 * max(map(len, names)),
    )
    figure, (axes,) = new_figure(
        side + labels + 0.2, side + labels + 0.2, top=0.6, left=labels, bottom=labels
    )
    cells = axes.pcolormesh(
        *[np.arange(size)] * 2,
        shares,
        cmap=LinearSegmentedColormap.from_list("tints", TINTS),
        vmin=0,
        vmax=100,
    )
    if size <= 50:
        slanted = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if labels > 0.8 else {}
        axes.set_xticks(range(size), names, **slanted)  # type: ignore[arg-type]
        axes.set_yticks(range(size), names)
    if size > 25:  # too many for numbers in the cells
        figure.colorbar(cells, format="{x:.0f}%")
    for (row, column), share in np.ndenumerate(shares):
        if size <= 25 and share >= 0.05:
            axes.text(column, row, f"{share:.1f}", ha="center", va="center", size=8.5)
    axes.set(xlabel="predicted class", ylabel="actual class", ylim=(size - 0.5, -0.5))
    heading(figure, run.name, f", {run.split} examples\n% of each actual class, mean over seeds")
    return figure
