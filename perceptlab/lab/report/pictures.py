"""The page's pictures: curves drawn from git, and what the figure plugins drew."""

import base64
import io
import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from perceptlab.base.npz import Arrays
from perceptlab.drawing.charts import overlaid_curves
from perceptlab.lab.layout import Lab
from perceptlab.results.record import read_curves
from perceptlab.results.result import Result

SHEET = "boundary_sheet"


@dataclass(frozen=True)
class Film:
    """The contact sheet, which the slider moves behind a window the size of one frame."""

    sheet: str
    epochs: list[int]  # of the frames
    columns: int
    width: int
    height: int


def embedded(content: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def curve_charts(versions: Sequence[tuple[str, Result]]) -> list[tuple[str, str]]:
    """Titles and charts, of results by revision from the oldest. Equal curves show once."""
    runs: dict[str, dict[bytes, str]] = {}
    for revision, result in versions:
        runs.setdefault(result.run, {})[result.files["curves.csv"]] = revision
    latest, _ = versions[-1]
    lines: dict[str, Arrays] = {
        f"{run} at {revision}" if len(found) > 1 or revision != latest else run: read_curves(
            content
        )
        for run, found in runs.items()
        for content, revision in found.items()
    }
    charts = []
    for figure in overlaid_curves(lines):
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
        charts.append((figure.axes[0].get_title(), embedded(svg.getvalue(), "svg+xml")))
    return charts


def drawn_figures(lab: Lab, result: Result) -> dict[str, Path] | None:
    """By name; None unless figures/RUN shows these very weights."""
    if not (files := lab.drawn_files(result.run)):
        return None
    if json.loads(lab.figure_index(result.run).read_bytes())["weights"] != result.record["weights"]:
        return None
    return {path.stem: path for path in files if path.suffix == ".png"}


def stills(
    figures: dict[str, Path], unwanted: Collection[str], shown: set[bytes]
) -> dict[str, str]:
    """A picture that several runs share, such as of their data, is `shown` only with the first."""
    pictures = {}
    for name, path in figures.items():
        if name not in (SHEET, *unwanted) and (content := path.read_bytes()) not in shown:
            pictures[name] = embedded(content)
            shown.add(content)
    return pictures


def film(figures: dict[str, Path]) -> Film | None:
    if SHEET not in figures:
        return None
    content = figures[SHEET].read_bytes()
    with Image.open(io.BytesIO(content)) as sheet:
        frames = sheet.info.get("frames")
    return Film(embedded(content), **json.loads(frames)) if frames else None
