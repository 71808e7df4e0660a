"""Ranks a sweep's trials, and says which cannot be told from the best."""

import json
from typing import Any

import numpy as np

from perceptlab.base.files import FORMAT, digest_json, json_text, write
from perceptlab.base.texttables import terminal_table
from perceptlab.drawing.canvas import encode
from perceptlab.drawing.charts import seeds_chart
from perceptlab.errors import LabError
from perceptlab.lab.editing import editing_params, set_values
from perceptlab.results.metrics import Metric
from perceptlab.results.record import spread
from perceptlab.results.statistics import ALPHA, difference, holm
from perceptlab.sweep.search import Sweep, Trial

BEST, LEVEL, WORSE, UNKNOWN, DIVERGED = (
    "best",
    "level with the best",
    "worse",
    "one seed: no verdict",
    "diverged",
)


def rank(sweep: Sweep) -> list[dict[str, Any]]:
    """A row per trial, the best first. The rows are what `sweep --json` prints."""
    metric, rows = sweep.metric, list[dict[str, Any]]()
    sound = [(trial, trial.evidence) for trial in sweep.trials.values() if trial.evidence]
    sound.sort(key=lambda pair: (-round(sweep.merit(pair[0]), 12), _loss(pair[0])))
    gaps = [difference(sound[0][1], evidence, metric) for _, evidence in sound]
    adjusted = [1.0, *holm([gap.p_value for gap in gaps[1:]])]
    for (trial, evidence), gap, p_value in zip(sound, gaps, adjusted, strict=False):
        untestable = _one_seed(trial) or _one_seed(sound[0][0])
        standing = (
            BEST if not rows else UNKNOWN if untestable else WORSE if p_value < ALPHA else LEVEL
        )
        row = {"settings": trial.settings, "standing": standing, "mean": float(gap.after.mean())}
        row["std"] = float(spread(gap.after)) if len(gap.after) > 1 else None
        row |= {"by_seed": gap.after.tolist(), "loss": _loss(trial), "difference": gap.estimate}
        row["interval"] = gap.interval if standing in (LEVEL, WORSE) else None
        if metric.name != "accuracy" and evidence.has("accuracy"):
            row["accuracy"] = float(np.mean(evidence.by_seed["accuracy"]))
        rows.append(row)
    for trial in sweep.trials.values():
        if reasons := [answer["diverged"] for answer in trial.answers if "diverged" in answer]:
            row = {"settings": trial.settings, "standing": DIVERGED}
            rows.append(row | {"reason": reasons[0], "by_seed": []})
    return rows


def _loss(trial: Trial) -> float:
    return float(np.mean([answer["loss"] for answer in trial.answers]))


def _one_seed(trial: Trial) -> bool:
    return trial.random and len(trial.answers) < 2


def label(settings: dict[str, Any]) -> str:
    return " ".join(
        f"{key}={json.dumps(value, separators=(',', ':'))}" for key, value in settings.items()
    ).replace('"', "")


def table(rows: list[dict[str, Any]], metric: Metric) -> str:
    beside = "accuracy" if "accuracy" in rows[0] else "loss"
    header = ["settings", f"validation {metric.label}", beside, "against the best [95% interval]"]

    def cells(row: dict[str, Any]) -> list[str]:
        if row["standing"] == DIVERGED:
            return ["-", "-", "-", f"diverged: {row['reason']}"]
        gap = "" if row["standing"] == BEST else metric.change(row["difference"], row["interval"])
        other = format(row[beside], ".2%" if beside == "accuracy" else ".4f")
        return [metric.text(row["mean"], row["std"]), other, gap, row["standing"]]

    return terminal_table([*header, "standing"], [[label(r["settings"]), *cells(r)] for r in rows])


def save(sweep: Sweep, rows: list[dict[str, Any]]) -> str:
    """Write the plot and the JSON; return the JSON."""
    about = {
        "run": sweep.run,
        "split": "validation",
        "metric": sweep.metric.name,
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
        "validation",
        sweep.metric,
        [
            (label(r["settings"]) + " (diverged)" * (r["standing"] == DIVERGED), r["by_seed"])
            for r in shown
        ],
        [row["standing"] != WORSE for row in shown],
    )
    write(folder / "sweep.png", encode(figure)[1])
    return text


def apply_best(sweep: Sweep, rows: list[dict[str, Any]]) -> dict[str, Any] | None:
    """Write the best settings, unless they cannot be told from those that the run has.

    The trials' seeds and validation share are written too, so the pipeline repeats the winner.
    """
    if rows[0]["standing"] == DIVERGED:
        raise LabError("Every trial diverged, so there is nothing to apply. Try a lower `lr`.")
    best, present = sweep.trials[digest_json(rows[0]["settings"])], sweep.present
    if present and present.evidence and best.evidence:
        gain = difference(present.evidence, best.evidence, sweep.metric)
        # Any of the trials might have come out on top by luck.
        clear = gain.p_value * max(len(rows) - 1, 1) < ALPHA and not _one_seed(best)
        if not (clear and sweep.merit(best) > sweep.merit(present)):
            return None
    values: dict[str, Any] = sweep.common | rows[0]["settings"]
    with editing_params(sweep.lab) as params:
        if params["runs"].get(sweep.run) != sweep.entry:
            raise LabError(f"runs.{sweep.run} changed during the sweep. Run it again.")
        set_values(params["runs"][sweep.run], values)
    return values
