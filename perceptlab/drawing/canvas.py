"""The lab's style, and the marks that several figures share."""

import io
import math
import warnings
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from PIL import Image, PngImagePlugin

COLORS = [
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"),
    *("#56b4e9", "#7a5195", "#8c6d31", "#555555", "#b5bd00"),
]
MARKERS = "o*^sDvP<X>"
DASHES = "solid", "dashed", "dotted", "dashdot"
STYLE: dict[Any, Any] = {
    "axes.prop_cycle": matplotlib.cycler(color=COLORS),  # type: ignore[attr-defined]
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 11,
    "axes.titley": 1.0,
    "font.size": 9.5,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "perceptlab",
    "text.parse_math": False,  # a class named "$5 to $9" is text
}


def use_style() -> None:
    """The same figures whatever the user's matplotlibrc says."""
    matplotlib.rcdefaults()
    matplotlib.rcParams.update(STYLE)
    warnings.filterwarnings("ignore", "Glyph .* missing")


def new_figure(
    width: float,
    height: float,
    panels: int = 1,
    *,
    rows: int = 1,
    top: float = 0.45,
    left: float = 0.7,
    right: float = 0.2,
    bottom: float = 0.55,
    gaps: tuple[float, float] = (0.25, 0.45),  # beside and above, as shares of a panel
) -> tuple[Figure, list[Axes]]:
    """Panels side by side. Sizes are inches; fixed margins draw twice as fast as fitted ones."""
    figure = Figure((width, height), dpi=100)
    FigureCanvasAgg(figure)
    margins = {"left": left / width, "right": 1 - right / width, "wspace": gaps[0]}
    margins |= {"bottom": bottom / height, "top": 1 - top / height, "hspace": gaps[1]}
    return figure, list(figure.subplots(rows, panels, squeeze=False, gridspec_kw=margins).flat)


def snapshot(figure: Figure) -> Image.Image:
    """What has been drawn on the figure's canvas so far."""
    return Image.fromarray(np.asarray(figure.canvas.buffer_rgba())).convert("RGB")  # type: ignore[attr-defined]


def paletted(picture: Image.Image) -> Image.Image:
    """In 256 colours, which is quicker to save and a third of the size. White stays white."""
    picture = picture.quantize(256, Image.Quantize.FASTOCTREE)
    colors = np.array(picture.getpalette(), np.uint8).reshape(-1, 3)
    colors[colors.min(1) >= 250] = 255
    picture.putpalette(colors.tobytes())
    return picture


def encode(
    picture: Figure | Image.Image | list[Image.Image], maker: str = "perceptlab"
) -> tuple[str, bytes]:
    """The file ending and content for a figure, an image or an animation."""
    file = io.BytesIO()
    if isinstance(picture, list):
        first, *rest = (frame if frame.mode == "P" else paletted(frame) for frame in picture)
        pauses = [300] * len(rest) + [2000]
        first.save(
            file, "gif", save_all=True, append_images=rest, duration=pauses, loop=0, optimize=False
        )
        return ".gif", file.getvalue()
    if isinstance(picture, Figure):
        FigureCanvasAgg(picture).draw()
        has_photos = any(axes.images for axes in picture.axes)
        picture = snapshot(picture) if has_photos else paletted(snapshot(picture))
    about = PngImagePlugin.PngInfo()
    for key, text in (picture.info | {"Software": maker}).items():
        if isinstance(key, str) and isinstance(text, str):
            about.add_text(key, text)
    picture.save(file, "png", compress_level=2, pnginfo=about)
    return ".png", file.getvalue()


def short(name: str, length: int = 18) -> str:
    return name if len(name) <= length else name[: length - 1] + "…"


def abridged(name: str, length: int) -> str:
    """As `short`, but with the end kept too, where names in one list often differ."""
    tail = length // 3
    return name if len(name) <= length else f"{name[: length - tail - 1]}…{name[-tail:]}"


def points(axes: Axes, x: np.ndarray, label: int, /, **style: Any) -> Any:
    """One class's points: circles for class 0, stars for class 1."""
    marker = MARKERS[label % len(MARKERS)]
    style = {"facecolors": COLORS[label % len(COLORS)], "edgecolors": "white", **style}
    return axes.scatter(
        x[:, 0], x[:, 1], s=85 if marker == "*" else 30, marker=marker, linewidths=0.5, **style
    )


def class_points(axes: Axes, x: np.ndarray, y: np.ndarray, classes: list[str]) -> None:
    for label, name in enumerate(classes):
        points(axes, x[y == label], label, label=f"class {short(name)}")


def line_style(number: int, length: int) -> dict[str, Any]:
    """Lines differ in dashes and hollow markers as well as colour, so that none hides another."""
    every = math.ceil(length / 8)
    return {
        "color": COLORS[number % len(COLORS)],
        "linestyle": DASHES[number % len(DASHES)],
        "marker": "os^DvP<X>*"[number % 10],
        "markevery": (number % every, every),
        "markersize": 4 + number % 3 * 1.5,
        "markerfacecolor": "none",
        "linewidth": 2.2 - 0.3 * (number % len(DASHES)),
    }


def legend_below(figure: Figure, axes: Axes, columns: int = 4) -> None:
    """Under the panels, where it covers no data."""
    figure.legend(*axes.get_legend_handles_labels(), loc="lower center", ncols=columns)


def percent_axes(axes: Axes) -> None:
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.grid()


def epoch_axis(axes: Axes) -> None:
    axes.set_xlabel("epoch")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    axes.grid(axis="y")


def sample_figure(x: np.ndarray, y: np.ndarray, classes: list[str]) -> tuple[Figure, Axes]:
    figure, (axes,) = new_figure(5.4, 4.9, top=0.6, bottom=1.05)
    class_points(axes, x, y, classes)
    axes.set(xlabel="x1", ylabel="x2")
    return figure, axes


def band(axes: Axes, x: np.ndarray, mean: np.ndarray, spread: np.ndarray, **style: Any) -> None:
    """A mean over seeds, shaded to one standard deviation either side."""
    (line,) = axes.plot(x, mean, **style)
    axes.fill_between(x, mean - spread, mean + spread, color=line.get_color(), alpha=0.16, lw=0)


def curve_axis(axes: Axes, measure: str) -> None:
    """Label accuracy in percent, and cut the bands off where no loss or accuracy can be."""
    lowest, highest = axes.get_ylim()
    if measure.endswith("accuracy"):
        highest = min(highest, 1 + 0.04 * (1 - lowest))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylim(max(lowest, -0.03 * highest), highest)
    axes.locator_params(axis="y", nbins=5)


def heading(figure: Figure, run: str, text: str) -> None:
    """Over the whole figure, so that a long name has its full width."""
    top = 1 - 0.1 / figure.get_figheight()
    figure.text(0.5, top, f"{abridged(run, 24)}{text}", ha="center", va="top", fontsize=10.5)


def as_pictures(x: np.ndarray) -> np.ndarray:
    """Stored images as [count, channels, height, width] in [0, 1]."""
    scaled = x / 255 if x.dtype == np.uint8 else (x - x.min()) / (np.ptp(x) or 1)
    return np.asarray(scaled if x.ndim == 4 else scaled[:, None])


def mosaic(images: np.ndarray, columns: int, gap: tuple[int, int], fill: float) -> np.ndarray:
    """Tile [count, channels, height, width] into one picture, `gap` (above, beside) around each."""
    _, channels, height, width = images.shape
    rows, (above, beside) = math.ceil(len(images) / columns), gap
    cells = np.full((rows * columns, channels, height + above, width + 2 * beside), fill)
    cells[: len(images), :, above:, beside : beside + width] = images
    tiled = cells.reshape(rows, columns, *cells.shape[1:]).transpose(0, 3, 1, 4, 2)
    tiled = tiled.reshape(rows * (height + above), -1, channels)
    return tiled if channels == 3 else tiled.mean(-1)


def captioned_images(
    images: np.ndarray, captions: list[str], title: str, columns: int, **colors: Any
) -> Figure:
    """Images with values in [0, 1], in a grid, each under its caption."""
    height, width = images.shape[-2:]
    lines = max(caption.count("\n") + 1 for caption in captions)
    gap = math.ceil(max(height, width) * (0.1 + 0.23 * lines)), math.ceil(width * 0.08 * lines)
    columns = min(columns, len(images))
    picture = mosaic(images, columns, gap, np.nan)
    inches = max(4.5, columns * (0.68 + 0.16 * lines))
    figure, (axes,) = new_figure(
        inches,
        min(20, inches * picture.shape[0] / picture.shape[1]) + 0.6,
        top=0.55,
        left=0.1,
        right=0.1,
        bottom=0.1,
    )
    picture = np.nan_to_num(picture, nan=1) if picture.ndim == 3 else picture
    axes.imshow(picture, vmin=0, vmax=1, interpolation="nearest", **colors)
    for at, caption in enumerate(captions):
        row, column = divmod(at, columns)
        place = (column + 0.5) * (width + 2 * gap[1]) - 0.5, row * (height + gap[0]) + gap[0] - 1
        axes.text(*place, caption, ha="center", va="bottom", fontsize=8.5)
    axes.set_axis_off()
    figure.suptitle(title, y=1 - 0.12 / figure.get_figheight(), fontsize=10.5)
    return figure
