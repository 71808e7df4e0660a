"""Ranks a sweep's trials, and says which cannot be told from the best."""

import json
from typing import Any

import numpy as np

from perceptlab.base.files import FORMAT, json_text, write
from perceptlab.base.texttables import percent, points
from perceptlab.drawing.canvas import encode
from perceptlab.drawing.charts import seeds_chart
from perceptlab.errors import LabError
from perceptlab.lab.editing import editing_params, set_values
from perceptlab.results.record import spread
from perceptlab.results.statistics import ALPHA, difference, holm
from perceptlab.sweep.search import Sweep, Trial

HEADER = "settings", "validation", "loss", "behind the best [95% interval]", "standing"
BEST, LEVEL, WORSE, UNKNOWN, DIVERGED = (
    "best",
    "level with the best",
    "worse",
    "one seed: no verdict",
    "diverged",
)


def rank(trials: list[Trial]) -> list[dict[str, Any]]:
    """A row per trial, the best first. The rows are what `sweep --json` prints."""
    scored = [
        (t, t.credit, float(np.mean([a["loss"] for a in t.answers])))
        for t in trials
        if t.credit is not None
    ]
    scored.sort(key=lambda item: (-round(float(item[1].mean()), 12), item[2]))
    gaps = [difference(scored[0][1], credit) for _, credit, _ in scored]
    adjusted = [1.0, *holm([gap.p_value for gap in gaps[1:]])]
    rows: list[dict[str, Any]] = []
    for (trial, credit, loss), gap, p_value in zip(scored, gaps, adjusted, strict=False):
        untestable = len(credit) < 2 and (trial.random or scored[0][0].random)
        standing = (
            BEST if not rows else UNKNOWN if untestable else WORSE if p_value < ALPHA else LEVEL
        )
        rows.append(
            {
                "settings": trial.settings,
                "standing": standing,
                "mean": trial.score,
                "std": float(spread(credit.mean(1))) if len(credit) > 1 else None,
                "by_seed": credit.mean(1).tolist(),
                "loss": loss,
                "difference": gap.estimate,
                "interval": gap.interval if standing in (LEVEL, WORSE) else None,
            }
        )
    for trial in trials:
        if reasons := [answer["diverged"] for answer in trial.answers if "diverged" in answer]:
            rows.append(
                {
                    "settings": trial.settings,
                    "standing": DIVERGED,
                    "reason": reasons[0],
                    "by_seed": [],
                }
            )
    return rows


def label(settings: dict[str, Any]) -> str:
    return " ".join(
        f"{key}={json.dumps(value, separators=(',', ':'))}" for key, value in settings.items()
    ).replace('"', "")


def table_row(row: dict[str, Any]) -> list[str]:
    if row["standing"] == DIVERGED:
        return [label(row["settings"]), "-", "-", "-", f"diverged: {row['reason']}"]
    behind = "" if row["standing"] == BEST else points(row["difference"], row["interval"])
    return [
        label(row["settings"]),
        percent(row["mean"], row["std"]),
        f"{row['loss']:.4f}",
        behind,
        row["standing"],
    ]


def save(sweep: Sweep, rows: list[dict[str, Any]]) -> str:
    """Write the plot and the JSON; return the JSON."""
    about = {
        "run": sweep.run,
        "split": "validation",
        "metric": sweep.metric,
        "common": sweep.common,
    }
    text, folder = (
        json_text({"format": FORMAT, **about, "trials": rows}),
        sweep.lab.sweep(sweep.run),
    )
    write(folder / "sweep.json", text)
    shown = rows[:50]
    figure = seeds_chart(
        f"{sweep.run}: blue cannot be told from the best",
        f"validation {sweep.metric.replace('_', ' ')}",
        [
            (label(r["settings"]) + " (diverged)" * (r["standing"] == DIVERGED), r["by_seed"])
            for r in shown
        ],
        [row["standing"] != WORSE for row in shown],
    )
    write(folder / "sweep.png", encode(figure)[1])
    return text


def apply_best(sweep: Sweep, rows: list[dict[str, Any]]) -> dict[str, Any]:
    """Also writes the trials' seeds and validation share, so the pipeline repeats the winner."""
    if rows[0]["standing"] == DIVERGED:
        raise LabError("Every trial diverged, so there is nothing to apply. Try a lower `lr`.")
    values: dict[str, Any] = sweep.common | rows[0]["settings"]
    with editing_params(sweep.lab) as params:
        if params["runs"].get(sweep.run) != sweep.entry:
            raise LabError(f"runs.{sweep.run} changed during the sweep. Run it again.")
        set_values(params["runs"][sweep.run], values)
    return values
