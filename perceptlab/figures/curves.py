"""Learning curves: the mean over seeds, shaded to one standard deviation."""

from matplotlib.figure import Figure

from perceptlab.drawing.canvas import band, curve_axis, epoch_axis, heading, line_style, new_figure
from perceptlab.drawing.view import RunView

SPLITS = {"train": "train, during\nthe epoch", "validation": "validation", "test": "test"}


def draw(run: RunView, options: None) -> Figure:
    curves = run.curves
    panels = {
        measure: {f"{split}_{measure}": label for split, label in SPLITS.items()}
        for measure in ("loss", run.goal.shown)
    }
    if "w1" in curves:
        panels["weights"] = {name: name for name in ("w1", "w2", "b")}
    count = len(panels)
    figure, all_axes = new_figure(
        5.6, 0.6 + 1.9 * count, rows=count, left=0.75, top=0.65, right=1.6, gaps=(0, 0.45)
    )
    for axes, (title, lines) in zip(all_axes, panels.items(), strict=True):
        for number, (column, label) in enumerate(lines.items()):
            if column in curves:
                style = line_style(number, len(curves["epoch"])) | {"label": label}
                band(axes, curves["epoch"], curves[column], curves[f"{column}_std"], **style)
        axes.set_title(title.replace("rmse", "RMSE"), fontsize=10)
        epoch_axis(axes)
        if axes is not all_axes[-1]:
            axes.set_xlabel("")
        if title != "weights":
            curve_axis(axes, title)
        if title != run.goal.shown:  # which shares the loss's
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    seeds = f"mean of {len(run.seeds)} seeds" if run.seeds[1:] else f"seed {run.seeds[0]}"
    heading(figure, run.name, f": learning curves, {seeds}")
    return figure
