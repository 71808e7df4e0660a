"""Each seed's test accuracy as a bar."""

from matplotlib.figure import Figure

from perceptlab.drawing.view import RunView
from perceptlab.options import PluginOptions, option


class Options(PluginOptions):
    floor: float = option(0.0, "Where the axis starts.", ge=0, lt=1)


def draw(run: RunView, options: Options) -> Figure | None:
    accuracies = (run.test["predicted"] == run.test["y"]).mean(axis=1)
    figure = Figure((5, 3), layout="constrained")
    axes = figure.subplots()
    axes.bar([f"seed {seed}" for seed in run.seeds], accuracies)
    axes.set(title=run.name, ylabel="test accuracy", ylim=(options.floor, 1))
    return figure
