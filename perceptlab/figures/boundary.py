"""The decision boundary before training and after each epoch: an animation and a contact sheet."""

import math
from typing import Annotated, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from PIL import Image
from pydantic import Field, field_validator

from perceptlab.drawing.canvas import COLORS, new_figure, points, snapshot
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
    figure, (axes,) = new_figure(3.9, 3.6, left=0.45, bottom=0.55)
    xs, ys = run.boundary["axes"]
    axes.set(xlim=xs[[0, -1]], ylim=ys[[0, -1]])
    axes.spines[:].set_visible(True)
    key = "○ {:.8}  ☆ {:.8}  ".format(*run.classes) if len(run.classes) == 2 else ""
    figure.text(0.5, 0.025, f"{key}  white: right  black: wrong", ha="center", fontsize=8.5)
    canvas: Any = figure.canvas
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)  # the axes are drawn once, for all frames

    count, frames = len(run.boundary["epochs"]), []
    for at in np.linspace(0, count - 1, min(count, options.frames)).round().astype(int):
        canvas.restore_region(background)
        for artist in frame(axes, run, at, options.levels):
            axes.draw_artist(artist)
            artist.remove()
        frames.append(snapshot(figure))
    return {"boundary": frames, "boundary_sheet": contact_sheet(frames)}


def frame(axes: Axes, run: RunView, at: int, levels: list[float]) -> list[Any]:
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
    for label in range(len(run.classes)):
        own = trace["y"] == label
        fill = np.where(trace["predicted"][at][own] == label, 1.0, 0.0)[:, None].repeat(3, 1)
        artists.append(points(axes, trace["x"][own], label, facecolors=fill, edgecolors="black"))
    title = caption(run, trace["epochs"][at])
    return [*artists, axes.text(0.5, 1.04, title, transform=axes.transAxes, ha="center")]


def caption(run: RunView, epoch: int) -> str:
    curve = run.about["curves"][0]
    at = next((at for at, row in enumerate(curve) if row["epoch"] == epoch), None)
    if at is None:
        return f"seed {run.seeds[0]}, before training"
    row = curve[at]
    if "batch_loss" in row:  # what the stopping rule looks at
        return f"epoch {epoch}   loss {row['batch_loss']:.4f}   change {row['batch_change']:.4f}"
    change = f"   change {row['train_loss'] - curve[at - 1]['train_loss']:+.4f}" if at else ""
    return f"epoch {epoch}   loss {row['train_loss']:.4f}{change}"


def contact_sheet(frames: list[Image.Image]) -> Image.Image:
    columns, (width, height) = math.ceil(len(frames) ** 0.5), frames[0].size
    sheet = Image.new("RGB", (columns * width, math.ceil(len(frames) / columns) * height), "white")
    for at, picture in enumerate(frames):
        sheet.paste(picture, (at % columns * width, at // columns * height))
    return sheet.quantize(256, Image.Quantize.FASTOCTREE)
