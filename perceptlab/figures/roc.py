"""The ROC curve of your own data: how many of a class are caught, at each rate of false alarms."""

from matplotlib.figure import Figure

from perceptlab.drawing.tradeoffs import tradeoff_figure
from perceptlab.drawing.view import RunView


def draw(run: RunView, options: None) -> Figure | None:
    return tradeoff_figure(run, "ROC curve", "false_alarms", "recall")
