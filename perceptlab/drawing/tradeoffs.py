"""Curves that a threshold moves along: the positive class's, or the first few of many classes."""

import itertools
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from perceptlab.drawing.canvas import legend_below, line_style, new_figure, percent_axes, short
from perceptlab.drawing.view import RunView
from perceptlab.training.goals import Classification
from perceptlab.training.ranking import cuts

MOST_CLASSES = 6
LABELS = {
    "false_alarms": "false alarms: the rest that are flagged",
    "recall": "recall: the class that is caught",
    "precision": "precision: alarms that are right",
}


def tradeoff_figure(run: RunView, title: str, across: str, up: str) -> Figure | None:
    goal, rows = run.goal, run.held_out
    if not (run.about["splitting"] and isinstance(goal, Classification)):
        return None
    each = goal.against_the_rest(rows["y"], rows["answers"])
    figure, (axes,) = new_figure(5.2, 5.2, top=0.65, bottom=0.9 + 0.2 * min(len(each) // 2, 3))
    for number, (label, pair) in enumerate(itertools.islice(each.items(), MOST_CLASSES)):
        curve = cuts(*pair)
        x, y = np.r_[0, curve[across]], np.r_[curve[up][0] if up == "precision" else 0, curve[up]]
        style: Any = line_style(number, len(x)) | {
            "drawstyle": "steps-pre" if up == "precision" else "default"
        }
        axes.plot(x, y, label=short(run.classes[label], 24), **style)
        if len(each) == 1 or (up == "recall" and not number):
            chance = [0, 1] if up == "recall" else [pair[0].mean()] * 2
            axes.plot([0, 1], chance, color="#777777", linestyle="dotted", label="guessing")
    axes.set(xlabel=LABELS[across], ylabel=LABELS[up])
    percent_axes(axes)
    some = f", {MOST_CLASSES} classes of {len(each)}" if len(each) > MOST_CLASSES else ""
    axes.set_title(f"{short(run.name, 28)}: {title}\n{run.held_out_words}{some}", fontsize=10)
    legend_below(figure, axes, 2)
    return figure
