"""Precision against recall for your own data: how many alarms are right, as more are caught."""

from matplotlib.figure import Figure

from perceptlab.drawing.tradeoffs import tradeoff_figure
from perceptlab.drawing.view import RunView


def draw(run: RunView, options: None) -> Figure | None:
    return tradeoff_figure(run, "precision and recall", "recall", "precision")
