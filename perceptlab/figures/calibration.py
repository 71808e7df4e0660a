"""Whether probabilities can be taken at their word, for your own data."""

import numpy as np
from matplotlib.figure import Figure

from perceptlab.drawing.canvas import legend_below, new_figure, percent_axes, short
from perceptlab.drawing.view import RunView


def draw(run: RunView, options: None) -> Figure | None:
    if not (run.about["splitting"] and run.about["has_chances"]):
        return None
    y, chances = run.held_out["y"], run.held_out["answers"]
    two = len(run.classes) == 2
    said = np.full(len(y), run.about["positive"]) if two else chances.argmax(1)
    promised, happened = chances[np.arange(len(y)), said], y == said
    bins = np.array_split(np.argsort(promised, kind="stable"), int(np.clip(len(y) // 30, 1, 10)))
    x, share = (np.array([values[rows].mean() for rows in bins]) for values in (promised, happened))
    doubt = 2 * np.sqrt(share * (1 - share) / len(bins[-1]))
    figure, (axes,) = new_figure(5.2, 5.2, top=0.65, bottom=0.9)
    axes.plot([0, 1], [0, 1], color="#777777", linestyle="dotted", label="perfect")
    axes.errorbar(x, share, doubt, fmt="o-", ms=4, label=f"{len(bins[-1]):,} rows each, ± 2 s.e.")
    what = short(run.classes[run.about["positive"]]) if two else "the predicted class"
    axes.set(xlabel=f"probability given to {what}", ylabel="how often it was so")
    percent_axes(axes)
    axes.set_title(f"{short(run.name, 28)}: calibration\n{run.held_out_words}", fontsize=10)
    legend_below(figure, axes)
    return figure
