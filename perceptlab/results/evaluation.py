"""From each seed's answers to the small text files in results/RUN."""

from collections import Counter
from dataclasses import asdict
from typing import Any, cast

import numpy as np

from perceptlab.base.files import FORMAT, csv_text, json_text
from perceptlab.base.npz import Archive, Arrays
from perceptlab.base.spec import Spec
from perceptlab.data.dataset import SPLITS
from perceptlab.results import classes
from perceptlab.results.evidence import MOST_ROWS, Evidence, gather
from perceptlab.results.importance import importance_text
from perceptlab.results.metrics import METRICS
from perceptlab.results.record import rounded, seal, spread
from perceptlab.results.statistics import difference, plausible_range
from perceptlab.training.about import RunAbout
from perceptlab.training.goals import goal_for

LISTED_IN_METRICS, LISTED_IN_RECORD = 8, 1000  # weights of a linear model; more stay in models/
KEPT = (
    *("classes", "positive", "target", "metric", "seeds", "random", "stopped"),
    *("splitting", "notes", "weights", "inputs", "environment"),
)


def result_files(outcomes: Archive, spec: Spec) -> dict[str, str]:
    about = cast(RunAbout, outcomes.about)
    splits = {split: arrays for split in SPLITS if (arrays := outcomes[split])}
    judged = {split: _judge(outcomes, split, splits) for split in splits}
    reasons = Counter(seed["reason"] for seed in about["stopped"])
    metrics: dict[str, Any] = {
        **{split: judged[split][0] for split in reversed(splits)},
        "seeds": len(about["seeds"]),
        "epochs": rounded(np.mean([seed["epochs"] for seed in about["stopped"]])),
        "stopped": ", ".join(r if len(reasons) == 1 else f"{r} ({n})" for r, n in reasons.items()),
    }
    record = {"format": FORMAT, **{key: outcomes.about[key] for key in KEPT}}
    record["is_linear"] = about["linear"]
    if about["linear"] and (layer := outcomes["layer"]):
        record["linear"] = {"seed": about["seeds"][0]} | {
            name: values.tolist()
            for name, values in layer.items()
            if values.size <= LISTED_IN_RECORD
        }
        if len(layer["w"]) == 1 and layer["w"].size <= LISTED_IN_METRICS:
            metrics["linear"] = _line(layer)
    record["splits"] = {split: stored for split, (_, stored) in judged.items()}
    record["specs"] = {**about["specs"], "evaluate": asdict(spec)}

    last = list(splits.values())[-1]
    files = {
        "metrics.json": json_text(metrics),
        "classes.csv": csv_text(classes.class_rows(last, about["classes"])),
        "confusion.csv": csv_text(classes.confusion_rows(last, about["classes"])),
        "curves.csv": csv_text(_curve_rows(about["curves"])),
        "importance.csv": importance_text(outcomes),
    }
    return files | {"record.json": json_text(seal(record, files))}


def _judge(
    outcomes: Archive, split: str, splits: dict[str, Arrays]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """A split's part of metrics.json, and of the record."""
    about, arrays = cast(RunAbout, outcomes.about), splits[split]
    goal, y = goal_for(about["classes"], about["positive"]), arrays["y"]
    most = MOST_ROWS // 2 if split == "test" and "validation" in splits else MOST_ROWS
    evidence = gather(outcomes[f"{split} credits"], arrays, most)
    guessed = np.broadcast_to(arrays["guess"], (len(y), goal.outputs))
    credits = goal.credits(y, guessed, has_chances=True, ranked=False)
    guessing = gather({name: credit[None] for name, credit in credits.items()}, arrays, most)

    figures: dict[str, Any] = _means(evidence)
    for name, values in (
        (goal.shown, evidence.values(METRICS[goal.shown])),
        ("loss", arrays["losses"]),
    ):
        figures |= {name: rounded(values.mean()), f"{name}_std": rounded(spread(values))}
    stored: dict[str, Any] = {"fingerprint": about["fingerprints"].get(split, {})}
    stored["loss"] = arrays["losses"].tolist()
    if goal.classes:
        figures["macro_f1"], stored["recall"] = classes.macro_f1_and_recall(arrays, goal.outputs)
        figures["majority_baseline"] = _means(guessing)["accuracy"]
    if split == "train":
        return figures, stored | evidence.by_seed

    ends = map(rounded, plausible_range(evidence, METRICS[goal.shown]))
    figures |= dict(zip((f"{goal.shown}_low", f"{goal.shown}_high"), ends, strict=True))
    gain = difference(guessing, evidence, METRICS[about["metric"]])
    stored["over_guessing"] = [gain.estimate, gain.variance, gain.freedom]
    stored["prefixes"] = " ".join(about["prefixes"].get(split, []))
    return figures | {"rows": len(y), "baseline": _means(guessing)}, stored | evidence.stored()


def _means(evidence: Evidence) -> dict[str, float]:
    return {n: rounded(evidence.values(m).mean()) for n, m in METRICS.items() if evidence.has(n)}


def _line(layer: Arrays) -> dict[str, Any]:
    line: dict[str, Any] = {f"w{at}": rounded(w) for at, w in enumerate(layer["w"][0], 1)}
    line["b"] = rounded(layer["b"][0])
    if "alpha" in layer and layer["alpha"].size <= LISTED_IN_METRICS:
        line["alpha"] = list(map(rounded, layer["alpha"]))
    return line


def _curve_rows(curves: list[list[dict[str, float]]]) -> list[list[Any]]:
    """Mean and spread over seeds. A seed that has stopped stays at its last values."""
    longest = max(curves, key=len)
    names = [name for name in longest[0] if name != "epoch"]
    rows: list[list[Any]] = [["epoch", *(f"{name}{end}" for name in names for end in ("", "_std"))]]
    for at, row in enumerate(longest):
        values = np.array([[curve[min(at, len(curve) - 1)][n] for n in names] for curve in curves])
        pairs = np.column_stack([values.mean(0), spread(values)])
        rows.append([row["epoch"], *map(rounded, pairs.ravel())])
    return rows
