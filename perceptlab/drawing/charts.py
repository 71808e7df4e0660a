"""Charts that span runs, commits or trials."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from perceptlab.base.npz import Arrays
from perceptlab.drawing.canvas import (
    COLORS,
    as_pictures,
    band,
    captioned_images,
    curve_axes,
    new_figure,
    short,
    use_style,
)
from perceptlab.errors import LabError
from perceptlab.results.metrics import Metric
from perceptlab.results.record import spread


def seeds_chart(
    title: str,
    split: str,
    metric: Metric,
    rows: Sequence[tuple[str, Sequence[float]]],
    marked: Sequence[bool],
) -> Figure:
    """A row per label: each seed's score, and their mean with one standard deviation."""
    use_style()
    named = range(0, len(rows), -(-len(rows) // 50))
    labels = [short(rows[at][0], 60) for at in named]
    room = 0.3 + 0.075 * max(map(len, labels))
    figure, (axes,) = new_figure(5.5 + room, 1.4 + 0.26 * len(named), left=room)
    for color, wanted in ((COLORS[0], True), ("#888888", False)):
        some = [(at, a) for at, (_, a) in enumerate(rows) if len(a) and marked[at] == wanted]
        if some:
            dots = np.array([(value, at) for at, values in some for value in values])
            axes.plot(*dots.T, "|", color=color, alpha=0.6)
            means, spreads = [np.mean(a) for _, a in some], [spread(np.array(a)) for _, a in some]
            axes.errorbar(means, [at for at, _ in some], xerr=spreads, fmt="o", color=color, ms=4)
    axes.set_yticks(named, labels)
    axes.set(
        xlabel=f"{split} {metric.label}: seeds, and their mean ± one standard deviation",
        ylim=(len(rows) - 0.5, -0.5),
    )
    if metric.percent:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.locator_params(axis="x", nbins=6)
    axes.grid(axis="x")
    figure.suptitle(title, y=1 - 0.12 / figure.get_figheight(), fontsize=11)
    return figure


def overlaid_curves(runs: Mapping[str, Mapping[str, Arrays]]) -> Figure:
    """`runs` is run -> label -> curves, oldest first. A colour per run; older ones are dashed."""
    use_style()
    figure, (loss, accuracy) = new_figure(11.4, 3.6, 2, right=3.3)
    lengths = []
    for number, versions in enumerate(runs.values()):
        for age, (label, curves) in zip(range(len(versions))[::-1], versions.items(), strict=True):
            watched = [name for name in curves if name.endswith(("_accuracy", "_rmse"))][-1]
            split, _, measure = watched.partition("_")
            style = {
                "color": COLORS[number % len(COLORS)],
                "linestyle": ["-", "--", ":", "-."][age % 4],
            }
            for axes, column in ((loss, "train_loss"), (accuracy, watched)):
                text = short(label, 38) + (" (validation)" if split == "validation" else "")
                band(
                    axes,
                    curves["epoch"],
                    curves[column],
                    curves[f"{column}_std"],
                    label=text,
                    **style,
                )
            lengths.append(curves["epoch"][-1])
    for axes, title in ((loss, "training loss"), (accuracy, f"test {measure}, unless marked")):
        axes.set(title=title, xlabel="epoch")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        if max(lengths) > 30 * min(lengths):
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.grid(axis="y")
    curve_axes(loss, accuracy if measure == "accuracy" else None)
    accuracy.legend(loc="upper left", bbox_to_anchor=(1.02, 1), fontsize=8.5)
    return figure


def seen_images(x: np.ndarray, labels: Sequence[str], most: int = 100) -> Figure:
    if x.ndim < 3:
        raise LabError("--show is for images, and this model takes a table.")
    use_style()
    captions = [short(label, 13) for label in labels[:most]]
    return captioned_images(as_pictures(x[:most]), captions, "What the model saw", 10, cmap="gray")
