"""From each seed's predictions to the small text files in results/RUN."""

from collections import Counter
from dataclasses import asdict
from typing import Any

import numpy as np

from perceptlab.base.files import FORMAT, csv_text, json_text
from perceptlab.base.npz import Archive, Arrays
from perceptlab.base.spec import Spec
from perceptlab.data.dataset import SPLITS
from perceptlab.results.record import confusion, pack_answers, seal, spread

LISTED_IN_METRICS, LISTED_IN_RECORD = 8, 1000  # weights of a linear model; more stay in models/


def result_files(outcomes: Archive, spec: Spec) -> dict[str, str]:
    about, classes = outcomes.about, outcomes.about["classes"]
    splits = {split: arrays for split in SPLITS if (arrays := outcomes[split])}
    confusions = {
        split: np.stack([confusion(arrays["y"], p, len(classes)) for p in arrays["predicted"]])
        for split, arrays in splits.items()
    }
    majority = int(np.bincount(splits["train"]["y"]).argmax())
    reasons = Counter(seed["reason"] for seed in about["stopped"])
    metrics: dict[str, Any] = {
        **{s: _summary(confusions[s], splits[s]["losses"], majority) for s in reversed(splits)},
        "seeds": len(about["seeds"]),
        "epochs": _round(np.mean([seed["epochs"] for seed in about["stopped"]])),
        "stopped": ", ".join(r if len(reasons) == 1 else f"{r} ({n})" for r, n in reasons.items()),
    }
    kept = "classes", "seeds", "random", "stopped", "notes", "weights", "inputs", "environment"
    record = {"format": FORMAT, **{key: about[key] for key in kept}}
    if about["linear"] and (layer := outcomes["layer"]):
        w, b = layer["w"], layer["b"]
        record["linear"] = {"seed": about["seeds"][0], "b": b.tolist()}
        if w.size <= LISTED_IN_RECORD:
            record["linear"]["w"] = w.tolist()
        if len(w) == 1 and w.size <= LISTED_IN_METRICS:
            named = {f"w{at}": _round(value) for at, value in enumerate(w[0], 1)}
            metrics["linear"] = {**named, "b": _round(b[0])}
        if "alpha" in layer and layer["alpha"].size <= LISTED_IN_RECORD:
            record["linear"]["alpha"] = layer["alpha"].tolist()
        if "alpha" in layer and "linear" in metrics and layer["alpha"].size <= LISTED_IN_METRICS:
            metrics["linear"]["alpha"] = list(map(_round, layer["alpha"]))
    record["splits"] = {
        split: _evidence(arrays, len(classes), keep_answers=split != "train")
        | {"fingerprint": about["fingerprints"][split]}
        for split, arrays in splits.items()
    }
    record["specs"] = {**about["specs"], "evaluate": asdict(spec)}

    files = {
        "metrics.json": json_text(metrics),
        "classes.csv": csv_text(_class_rows(confusions["test"], classes)),
        "confusion.csv": csv_text(_confusion_rows(confusions["test"], classes)),
        "curves.csv": csv_text(_curve_rows(about["curves"])),
    }
    return files | {"record.json": json_text(seal(record, files))}


def class_scores(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Precision, recall and F1 [..., classes] from confusion counts; 0 where undefined."""
    right = np.diagonal(counts, axis1=-2, axis2=-1)
    claimed, actual = counts.sum(-2), counts.sum(-1)
    return right / claimed.clip(1), right / actual.clip(1), 2 * right / (claimed + actual).clip(1)


def _round(value: Any) -> float:
    return float(f"{value:.6g}")


def _summary(counts: np.ndarray, losses: np.ndarray, majority: int) -> dict[str, float]:
    support = counts[0].sum(1)
    accuracies = np.trace(counts, axis1=1, axis2=2) / support.sum()
    _, recall, f1 = class_scores(counts)
    figures = {
        "accuracy": accuracies.mean(),
        "accuracy_std": spread(accuracies),
        "loss": losses.mean(),
        "loss_std": spread(losses),
        "balanced_accuracy": recall[:, support > 0].mean(),
        "macro_f1": f1[:, support > 0].mean(),
        "majority_baseline": support[majority] / support.sum(),
    }
    return {key: _round(value) for key, value in figures.items()}


def _evidence(arrays: Arrays, classes: int, keep_answers: bool) -> dict[str, Any]:
    right = arrays["predicted"] == arrays["y"]
    evidence = {
        "support": np.bincount(arrays["y"], minlength=classes).tolist(),
        "accuracy": right.mean(1).tolist(),
        "loss": arrays["losses"].tolist(),
    }
    return evidence | ({"right": pack_answers(right, arrays["y"])} if keep_answers else {})


def _class_rows(counts: np.ndarray, classes: list[str]) -> list[list[Any]]:
    scores = np.mean(class_scores(counts), axis=1).T  # [classes, 3]
    return [["class", "precision", "recall", "f1", "examples"]] + [
        [name, *map(_round, three), size]
        for name, three, size in zip(classes, scores, counts[0].sum(1), strict=True)
    ]


def _confusion_rows(counts: np.ndarray, classes: list[str]) -> list[list[Any]]:
    cells = np.ndenumerate(counts.mean(0))
    return [["actual", "predicted", "count"]] + [
        [classes[actual], classes[predicted], _round(n)] for (actual, predicted), n in cells if n
    ]


def _curve_rows(curves: list[list[dict[str, float]]]) -> list[list[Any]]:
    """Mean and spread over seeds. A seed that has stopped stays at its last values."""
    longest = max(curves, key=len)
    names = [name for name in longest[0] if name != "epoch"]
    rows: list[list[Any]] = [["epoch", *(f"{name}{end}" for name in names for end in ("", "_std"))]]
    for at, row in enumerate(longest):
        values = np.array([[curve[min(at, len(curve) - 1)][n] for n in names] for curve in curves])
        pairs = np.column_stack([values.mean(0), spread(values)])
        rows.append([row["epoch"], *map(_round, pairs.ravel())])
    return rows
