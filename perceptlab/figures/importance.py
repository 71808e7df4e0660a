"""For a table: how much worse the run gets when each column is shuffled."""

from matplotlib.figure import Figure

from perceptlab.drawing.canvas import COLORS, abridged, heading, legend_below, new_figure
from perceptlab.drawing.view import RunView
from perceptlab.options import PluginOptions, option
from perceptlab.results.metrics import METRICS


class Options(PluginOptions):
    columns: int = option(15, "How many columns to show, the most important first.", ge=1, le=100)


def draw(run: RunView, options: Options) -> Figure | None:
    if not (shown := run.importances[: options.columns]):
        return None
    names, metric = [abridged(one.column, 32) for one in shown], METRICS[run.about["metric"]]
    left = 0.4 + 0.09 * max(map(len, names))
    figure, (axes,) = new_figure(
        max(left + 3.4, 5.4), 1.8 + 0.26 * len(shown), left=left, right=0.35, top=0.65, bottom=0.9
    )
    kinds = (True, COLORS[0], "matters"), (False, "#c4c4c4", "may be chance")
    for clear, color, label in kinds:
        if rows := [at for at, one in enumerate(shown) if one.is_clear == clear]:
            axes.barh(rows, [shown[at].importance for at in rows], color=color, label=label)
    _, sizes, spreads = zip(*shown, strict=True)
    axes.errorbar(
        sizes, range(len(shown)), xerr=spreads, fmt="none", color="#222222", label="95% interval"
    )
    axes.axvline(0, color="#222222", linewidth=0.8)
    axes.set_yticks(range(len(shown)), names)
    axes.set_ylim(len(shown) - 0.4, -0.6)
    axes.locator_params(axis="x", nbins=5)
    way = "rise" if metric.sign < 0 else "fall"
    axes.set_xlabel(f"{way} in {metric.label} when it is shuffled")
    title = f": which columns matter\n{run.held_out_words}"
    if len(run.importances) > len(shown):
        title += f"; the top {len(shown)} of {len(run.importances):,} columns"
    heading(figure, run.name, title)
    legend_below(figure, axes)
    return figure
