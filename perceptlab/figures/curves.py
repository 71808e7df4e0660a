"""Learning curves: the mean over seeds, shaded to one standard deviation."""

from matplotlib.figure import Figure

from perceptlab.drawing.canvas import band, curve_axes, epoch_axis, line_style, new_figure
from perceptlab.drawing.view import RunView

SPLITS = {"train": "train, during the epoch", "validation": "validation", "test": "test"}


def draw(run: RunView, options: None) -> Figure:
    curves = run.curves
    panels = {
        measure: {f"{split}_{measure}": label for split, label in SPLITS.items()}
        for measure in ("loss", run.goal.shown)
    }
    if "w1" in curves:
        panels["weights"] = {name: name for name in ("w1", "w2", "b")}
    figure, all_axes = new_figure(4.2 * len(panels), 3.6, len(panels))
    for axes, (title, lines) in zip(all_axes, panels.items(), strict=True):
        for number, (column, label) in enumerate(lines.items()):
            if column in curves:
                style = line_style(number, len(curves["epoch"])) | {"label": label}
                band(axes, curves["epoch"], curves[column], curves[f"{column}_std"], **style)
        axes.set_title(title.replace("rmse", "RMSE"))
        epoch_axis(axes)
        axes.locator_params(axis="y", nbins=5)
    all_axes[0].set_title(f"{run.name}: loss over {len(run.seeds)} seeds")
    all_axes[0].legend()
    curve_axes(all_axes[0], all_axes[1] if run.classes else None)
    if "w1" in curves:
        all_axes[2].legend()
    return figure
