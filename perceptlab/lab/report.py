"""One HTML page with everything in it, which needs no network."""

import base64
import csv
import io
import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
from PIL import Image

from perceptlab.drawing.charts import overlaid_curves
from perceptlab.lab.layout import Lab
from perceptlab.lab.revisions import Revision, pair_revisions
from perceptlab.results import summary, wording
from perceptlab.results.comparison import judge
from perceptlab.results.record import read_curves
from perceptlab.results.result import Result

DRAWN_HERE = ("boundary", "boundary_sheet", "confusion", "curves")  # the page has its own
LARGEST_MATRIX = 30


def render_report(lab: Lab, revisions: Sequence[Revision]) -> str:
    """The last revision's results, with verdicts and curves against the earlier ones."""
    latest = revisions[-1]
    results = list(map(latest.result, latest.runs()))
    comparisons = judge(pair_revisions(revisions)) if len(revisions) > 1 else []
    shown: set[bytes] = set()
    templates = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    page = templates.from_string(Path(__file__).with_suffix(".html").read_text("utf-8"))
    return page.render(
        name=lab.root.resolve().name,
        revisions=revisions,
        results=results,
        comparisons=comparisons,
        curves=_curves(revisions),
        runs=[_section(lab, result, shown) for result in results if not result.problem],
        summary=summary,
        wording=wording,
    )


def _embedded(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def _curves(revisions: Sequence[Revision]) -> dict[str, str]:
    """A chart for each data set. A revision appears only where its curves are new."""
    datasets: dict[str, dict[str, dict[bytes, str]]] = {}
    for revision in revisions:
        for result in map(revision.result, revision.runs()):
            if not result.problem:
                runs = datasets.setdefault(result.spec("train").options["dataset"], {})
                runs.setdefault(result.run, {})[result.files["curves.csv"]] = revision.name
    charts = {}
    for dataset, runs in datasets.items():
        lines = {
            run: {
                f"{run} at {name}" if len(versions) > 1 else run: read_curves(content)
                for content, name in versions.items()
            }
            for run, versions in runs.items()
        }
        svg = io.BytesIO()
        overlaid_curves(lines).savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
        charts[dataset] = _embedded(svg.getvalue(), "svg+xml")
    return charts


def _section(lab: Lab, result: Result, shown: set[bytes]) -> dict[str, Any]:
    """A picture that several runs share, such as of their data, is `shown` only with the first."""
    scores, cells = (
        list(csv.reader(io.StringIO(result.files[name].decode())))[1:]
        for name in ("classes.csv", "confusion.csv")
    )
    counts = {(actual, predicted): float(count) for actual, predicted, count in cells}
    columns = [line[0] for line in scores] if len(scores) <= LARGEST_MATRIX else []
    rows = [
        {
            "name": name,
            "shares": [
                counts.get((line[0], column), 0) / (int(line[4]) or 1) for column in columns
            ],
            "scores": list(map(float, line[1:4])),
            "examples": int(line[4]),
        }
        for name, line in zip(result.record["classes"], scores, strict=True)
    ]
    (settings,) = result.spec("train").given.values()
    index, folder = lab.figure_index(result.run), lab.figures(result.run)
    drawn = (
        index.is_file() and json.loads(index.read_bytes())["weights"] == result.record["weights"]
    )
    pictures = {}
    for path in lab.drawn_files(result.run) if drawn else ():
        wanted = path.suffix == ".png" and path.stem not in DRAWN_HERE
        if wanted and (content := path.read_bytes()) not in shown:
            pictures[path.stem] = _embedded(content, "png")
            shown.add(content)
    return {
        "result": result,
        "settings": settings,
        "rows": rows,
        "drawn": drawn,
        "pictures": pictures,
        "film": _film(folder) if drawn and (folder / "boundary.gif").is_file() else None,
    }


def _film(folder: Path) -> dict[str, Any]:
    """The contact sheet, which the slider moves behind a window the size of one frame."""
    with Image.open(folder / "boundary.gif") as animation:
        frames, (width, height) = getattr(animation, "n_frames", 1), animation.size
    sheet = _embedded((folder / "boundary_sheet.png").read_bytes(), "png")
    columns = math.ceil(frames**0.5)
    return {"sheet": sheet, "frames": frames, "columns": columns, "width": width, "height": height}
