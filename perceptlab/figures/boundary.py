"""The decision boundary before training and after each epoch: an animation and a contact sheet."""

import json
import math
from typing import Annotated, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from PIL import Image
from pydantic import Field, field_validator

from perceptlab.drawing.canvas import COLORS, heading, new_figure, paletted, points, short, snapshot
from perceptlab.drawing.view import RunView
from perceptlab.options import PluginOptions, option


class Options(PluginOptions):
    levels: list[Annotated[float, Field(gt=0, lt=1)]] = option(
        [0.3, 0.5, 0.7], "Probabilities drawn dashed, solid, dashed.", min_length=3, max_length=3
    )
    frames: int = option(36, "The most frames; longer runs are sampled evenly.", ge=2, le=65)

    @field_validator("levels")
    @classmethod
    def _rising(cls, levels: list[float]) -> list[float]:
        if not levels[0] < levels[1] < levels[2]:
            raise ValueError("the levels must rise")
        return levels


def draw(run: RunView, options: Options) -> dict[str, Any] | None:
    if not run.boundary:
        return None
    figure, (axes,) = new_figure(4.2, 4.6, left=0.65, right=0.15, top=0.8, bottom=1.1)
    (xs, ys), (across, up) = run.boundary["axes"], (short(name, 30) for name in run.axis_names)
    axes.set(xlim=xs[[0, -1]], ylim=ys[[0, -1]], xlabel=across, ylabel=up)
    axes.locator_params(nbins=4)
    axes.spines[:].set_visible(True)
    shown = f"{len(run.boundary['y'])} training points"
    heading(figure, run.name, f"\none seed ({run.seeds[0]}), shown on {shown}")
    figure.text(0.5, 0.015, key(run, options.levels), ha="center", va="bottom", fontsize=9)
    canvas: Any = figure.canvas
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)  # the axes are drawn once, for all frames

    count, frames = len(run.boundary["epochs"]), []
    chosen = np.linspace(0, count - 1, min(count, options.frames)).round().astype(int)
    x, y = run.boundary["x"], run.boundary["y"]
    marks = [points(axes, x[y == k], k, edgecolors="black") for k in range(len(run.classes))]
    title = axes.text(0.5, 1.03, "", transform=axes.transAxes, ha="center")
    epochs = run.boundary["epochs"][chosen].tolist()
    for at, epoch in zip(chosen, epochs, strict=True):
        canvas.restore_region(background)
        for artist in regions(axes, run, at, options.levels):
            axes.draw_artist(artist)
            artist.remove()
        fill(marks, run, at)
        title.set_text(caption(run, epoch))
        for artist in (*marks, title):
            axes.draw_artist(artist)
        frames.append(snapshot(figure))
    sheet, frames = contact_sheet(frames, epochs)
    return {"boundary": frames, "boundary_sheet": sheet}


def key(run: RunView, levels: list[float]) -> str:
    shapes = "a shape for each class"
    if len(run.classes) <= 3:
        pairs = zip("○☆△", run.classes, strict=False)
        shapes = "  ".join(
            f"{shape} {short(name, 18 // len(run.classes))}" for shape, name in pairs
        )
    if "probability" in run.boundary:
        lines = "probability {1:g} is solid; {0:g} and {2:g} are dashed".format(*levels)
    else:
        lines = "the tint is the predicted class"
    every = run.options.get("log_every", 1)
    change = "since the epoch before" if every == 1 else f"over the last {every:,} epochs"
    if "batch_loss" in run.about["curves"][0][0]:
        change = "between the last two batches"
    return f"{shapes}   white: right, black: wrong\n{lines}\nchange: of the loss, {change}"


def regions(axes: Axes, run: RunView, at: int, levels: list[float]) -> list[Any]:
    trace, artists = run.boundary, list[Any]()
    if "winner" in trace:
        tints = ListedColormap([COLORS[k % len(COLORS)] for k in range(len(run.classes))])
        limits: Any = {"vmin": -0.5, "vmax": len(run.classes) - 0.5, "alpha": 0.3}
        artists.append(axes.pcolormesh(*trace["axes"], trace["winner"][at], cmap=tints, **limits))
    else:
        chances = "probability" in trace
        field, edge = (trace["probability"][at], 0.5) if chances else (trace["score"][at], 0.0)
        sides = [min(field.min(), edge) - 1, edge, max(field.max(), edge) + 1]
        artists.append(axes.contourf(*trace["axes"], field, sides, colors=COLORS[:2], alpha=0.3))
        lines, dashes = (levels, ["dashed", "solid", "dashed"]) if chances else ([0.0], ["solid"])
        style: Any = {"colors": "#222222", "linewidths": 1.1, "linestyles": dashes}
        artists.append(axes.contour(*trace["axes"], field, lines, **style))
    return artists


def fill(marks: list[Any], run: RunView, at: int) -> None:
    """Each class's points: white where they are classed rightly, and black elsewhere."""
    for label, mark in enumerate(marks):
        right = run.boundary["predicted"][at][run.boundary["y"] == label] == label
        mark.set_facecolor(right[:, None].repeat(3, 1).astype(float))


def caption(run: RunView, epoch: int) -> str:
    curve = run.about["curves"][0]
    at = next((at for at, row in enumerate(curve) if row["epoch"] == epoch), None)
    if at is None:
        return "before training"
    row = curve[at]
    if "batch_loss" in row:  # what the stopping rule looks at
        return f"epoch {epoch}   loss {row['batch_loss']:.4f}   change {row['batch_change']:.4f}"
    change = f"   change {row['train_loss'] - curve[at - 1]['train_loss']:+.4f}" if at else ""
    return f"epoch {epoch}   loss {row['train_loss']:.4f}{change}"


def contact_sheet(
    frames: list[Image.Image], epochs: list[int]
) -> tuple[Image.Image, list[Image.Image]]:
    """The sheet, and the frames in its palette. It carries its layout, for the report's slider."""
    columns, (width, height) = math.ceil(len(frames) ** 0.5), frames[0].size
    sheet = Image.new("RGB", (columns * width, math.ceil(len(frames) / columns) * height), "white")
    corners = [(at % columns * width, at // columns * height) for at in range(len(frames))]
    for picture, corner in zip(frames, corners, strict=True):
        sheet.paste(picture, corner)
    sheet = paletted(sheet)
    layout = {"epochs": epochs, "columns": columns, "width": width, "height": height}
    sheet.info["frames"] = json.dumps(layout)
    return sheet, [sheet.crop((x, y, x + width, y + height)) for x, y in corners]
