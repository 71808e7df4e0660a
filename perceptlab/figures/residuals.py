"""For a numeric target: predicted against actual, and the errors against the prediction."""

import numpy as np
from matplotlib.figure import Figure

from perceptlab.drawing.canvas import legend_below, new_figure, short
from perceptlab.drawing.view import RunView

MOST_POINTS = 3000


def draw(run: RunView, options: None) -> dict[str, Figure] | None:
    if run.classes:
        return None
    rows = np.random.default_rng(0).permutation(len(run.held_out["y"]))[:MOST_POINTS]
    actual, predicted = run.held_out["y"][rows], run.held_out["answers"][rows, 0]
    target, ends = short(run.about["target"] or "value", 30), [actual.min(), actual.max()]

    def scatter(title: str, x: np.ndarray, y: np.ndarray, ideal: list[list[float]]) -> Figure:
        figure, (axes,) = new_figure(5.2, 5.2, left=0.95, top=0.65, bottom=0.9)
        axes.plot(x, y, ".", alpha=min(0.8, 12 / len(x) ** 0.5), label=f"{len(x):,} rows")
        axes.plot(*ideal, color="#222222", linestyle="dashed", label="no error")
        axes.set_title(f"{short(run.name, 24)}: {title}\n{run.held_out_words}", fontsize=10)
        axes.locator_params(nbins=5)
        legend_below(figure, axes)
        return figure

    fit = scatter("predicted against actual", actual, predicted, [ends, ends])
    fit.axes[0].set(xlabel=f"actual {target}", ylabel=f"predicted {target}")
    level = [[predicted.min(), predicted.max()], [0, 0]]
    errors = scatter("residuals", predicted, actual - predicted, level)
    errors.axes[0].set(xlabel=f"predicted {target}", ylabel="actual minus predicted")
    return {"predicted": fit, "residuals": errors}
