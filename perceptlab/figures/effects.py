"""For a table: how the mean prediction moves with each of the most important columns."""

import calendar
import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from perceptlab.base.npz import Arrays
from perceptlab.drawing.canvas import abridged, heading, legend_below, line_style, new_figure, short
from perceptlab.drawing.view import RunView

MOST_CLASSES = 5


def draw(run: RunView, options: None) -> Figure | None:
    if not run.effects:
        return None
    outputs, meaning = _outputs(run)
    count = len(run.effects)
    rows, columns = math.ceil(count / 2), min(count, 2)
    below = 1.15 + (0.5 if len(outputs) > 1 else 0)
    figure, panels = new_figure(
        6.4,
        3 * rows - 0.4 + below,
        columns,
        rows=rows,
        left=1.1,
        top=0.95,
        bottom=below,
        gaps=(0.12, 0.85),
    )
    for unused in panels[count:]:
        unused.remove()
    clear = {one.column for one in run.importances if one.is_clear}
    answers = np.concatenate([effect["answers"][:, outputs] for effect in run.effects])
    for axes, effect in zip(panels[:count], run.effects, strict=True):
        name, kind = str(effect["name"]), str(effect["kind"])
        x = _axis(axes, effect)
        for number, output in enumerate(outputs):
            style = line_style(number, 1)
            if run.classes:
                style["label"] = abridged(run.classes[output], 18)
            if kind in ("category", "boolean"):  # nothing lies between two of these
                style |= {"linestyle": "none", "markersize": 7, "markeredgewidth": 1.6}
            axes.plot(x, effect["answers"][:, output], **style)
        axes.update_datalim([(0, answers.min()), (0, answers.max())], updatex=False)  # one scale
        axes.grid(axis="y")
        axes.tick_params(labelleft=axes in panels[::columns])
        title = abridged(name, 22) + (f" ({kind})" if kind in ("month", "weekday", "hour") else "")
        axes.set_title(title if name in clear else f"{title}\n(may be chance)", fontsize=10)
    figure.supylabel(meaning, fontsize=9.5)
    if run.classes and run.about["has_chances"]:
        for axes in panels[:count:columns]:
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    if len(outputs) > 1:
        legend_below(figure, panels[0], 3)
    heading(
        figure, run.name, f", {run.held_out_words}\nthe mean prediction if every row had this value"
    )
    return figure


def _outputs(run: RunView) -> tuple[list[int], str]:
    """Which of the model's answers to draw, and what they are."""
    if not run.classes:
        return [0], f"predicted {short(run.about['target'] or 'value', 26)}"
    word = "probability" if run.about["has_chances"] else "score"
    moves = sum(np.ptp(effect["answers"], axis=0) for effect in run.effects)
    if np.size(moves) == 1:
        return [0], f"{word} of {short(run.classes[1])}"
    if len(run.classes) == 2:
        return [run.goal.positive], f"{word} of {short(run.classes[run.goal.positive])}"
    most = sorted(np.argsort(-moves, kind="stable")[:MOST_CLASSES].tolist())
    return most, word if len(most) == len(run.classes) else f"{word} (classes that move most)"


def _axis(axes: Axes, effect: Arrays) -> np.ndarray:
    """Label the horizontal axis, and give each value's place on it."""
    kind, values = str(effect["kind"]), effect["values"]
    if kind in ("number", "hour"):
        axes.locator_params(axis="x", nbins=4)
        return values.astype(float)
    if kind == "date":  # days since 1970, as matplotlib counts them too
        axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=5))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
        return values
    if kind == "category":
        names = [abridged(value, 16) or "(empty)" for value in values]
    else:
        words = {
            "boolean": ["no", "yes"],
            "month": list(calendar.month_abbr),
            "weekday": ["", *calendar.day_abbr],
        }
        names = [words[kind][int(value)] for value in values]
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_xlim(-0.5, len(names) - 0.5)
    return np.arange(len(names))
