"""Charts that span runs, commits or trials."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from perceptlab.base.npz import Arrays
from perceptlab.drawing.canvas import (
    COLORS,
    abridged,
    as_pictures,
    band,
    captioned_images,
    curve_axis,
    epoch_axis,
    legend_below,
    line_style,
    new_figure,
    short,
    use_style,
)
from perceptlab.errors import LabError
from perceptlab.results.metrics import Metric
from perceptlab.results.record import spread

MOST_LINES = 8  # in one chart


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


def overlaid_curves(lines: Mapping[str, Arrays]) -> Iterator[Figure]:
    """Small charts of curves by label: the training loss, and the score on each watched split."""
    use_style()
    labels = list(lines)
    for start in range(0, len(labels), MOST_LINES):
        charts: dict[str, dict[int, str]] = {}
        for number, label in enumerate(labels[start : start + MOST_LINES]):
            watched = [name for name in lines[label] if name.endswith(("_accuracy", "_rmse"))][-1]
            for column in ("train_loss", watched):
                charts.setdefault(column, {})[number] = label
        for column, some in charts.items():
            yield _overlay(column, some, lines)


def _overlay(column: str, labels: Mapping[int, str], lines: Mapping[str, Arrays]) -> Figure:
    """`labels` are by the number of their style, which a line keeps from chart to chart."""
    below = 0.62 + 0.2 * len(labels)
    figure, (axes,) = new_figure(4.6, 2.3 + below, left=0.75, top=0.3, bottom=below)
    for number, label in labels.items():
        epochs, mean, wobble = (lines[label][key] for key in ("epoch", column, f"{column}_std"))
        style = line_style(number, len(epochs)) | {"label": abridged(label, 48)}
        band(axes, epochs, mean, wobble, **style)
    axes.set_title(_curve_title(column))
    epoch_axis(axes)
    lengths = [lines[label]["epoch"][-1] for label in labels.values()]
    if max(lengths) > 30 * min(lengths):
        axes.set(xscale="log", xlabel="epoch (logarithmic)")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.minorticks_off()
        for number, line in zip(labels, axes.lines, strict=True):  # spaced by length, not by epoch
            line.set_markevery((0.04 * (number % 3), 0.12))
    curve_axis(axes, column)
    legend_below(figure, axes, 1)
    return figure


def _curve_title(column: str) -> str:
    return column.replace("train_", "training_").replace("_", " ").replace("rmse", "RMSE")


def seen_images(x: np.ndarray, labels: Sequence[str], most: int = 100) -> Figure:
    if x.ndim < 3:
        raise LabError("--show is for images, and this model takes a table.")
    use_style()
    captions = [abridged(label, 11) for label in labels[:most]]
    return captioned_images(as_pictures(x[:most]), captions, "What the model saw", 10, cmap="gray")
