"""Learning curves: the mean over seeds, shaded to one standard deviation."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from perceptlab.drawing.canvas import band, curve_axes, new_figure
from perceptlab.drawing.view import RunView

SPLITS = {"train": "train, during the epoch", "validation": "validation", "test": "test"}


def draw(run: RunView, options: None) -> Figure:
    curves = run.curves
    panels = {
        measure: {f"{split}_{measure}": label for split, label in SPLITS.items()}
        for measure in ("loss", "accuracy")
    }
    if "w1" in curves:
        panels["weights"] = {name: name for name in ("w1", "w2", "b")}
    figure, all_axes = new_figure(4.2 * len(panels), 3.6, len(panels))
    for axes, (title, lines) in zip(all_axes, panels.items(), strict=True):
        for column, label in lines.items():
            if column in curves:
                band(axes, curves["epoch"], curves[column], curves[f"{column}_std"], label=label)
        axes.set(title=title, xlabel="epoch")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        axes.locator_params(axis="y", nbins=5)
        axes.grid(axis="y")
    all_axes[0].set_title(f"{run.name}: loss over {len(run.seeds)} seeds")
    all_axes[0].legend()
    curve_axes(*all_axes[:2])
    if "w1" in curves:
        all_axes[2].legend()
    return figure
