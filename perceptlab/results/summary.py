"""The tables of results that `make` ends with."""

from collections.abc import Iterator, Sequence

from perceptlab.results.metrics import METRICS, Metric
from perceptlab.results.result import Result

BESIDE = {"accuracy": ("balanced_accuracy", "log_loss", "auc"), "rmse": ("mae", "r2")}
SHORT = {"balanced_accuracy": "balanced", "auc": "AUC"}
FOOTNOTE = (
    "Means ± one standard deviation over seeds. The range allows for luck in seeds and rows.\n"
    "The baseline always says the commonest class, or the mean."
)


def score(result: Result, metric: Metric | None = None) -> str:
    """On the test split, unless there is none."""
    metric, split = metric or result.shown, result.last_split
    figures = result.metrics[split]
    if metric.name not in figures:
        return "-"
    text = metric.text(figures[metric.name], figures.get(f"{metric.name}_std"))
    return text if split == "test" or metric != result.shown else f"{text} ({split})"


def likely_range(result: Result) -> str:
    shown, figures = result.shown, result.metrics[result.last_split]
    ends = [figures[key] for end in ("low", "high") if (key := f"{shown.name}_{end}") in figures]
    return " to ".join(f"{end:.1%}" if shown.percent else shown.text(end) for end in ends) or "-"


def baseline(result: Result) -> str:
    figures, name = result.metrics[result.last_split], result.shown.name
    value = figures.get("baseline", {}).get(name, figures.get("majority_baseline"))
    return "-" if value is None else result.shown.text(value)


def tables(results: Sequence[Result]) -> Iterator[tuple[list[str], list[list[str]]]]:
    """A header and rows for the runs on classes, and again for those on numbers."""
    for name, beside in BESIDE.items():
        header = ["run", f"test {METRICS[name].label}", "95% range", "baseline"]
        header += [
            *(SHORT.get(n, METRICS[n].label) for n in beside),
            "seeds",
            "epochs",
            "stopped by",
        ]
        rows = [
            _row(result, beside) if not result.problem else _stale(result, len(header))
            for result in results
            if name == (result.shown.name if result.record else "accuracy")
        ]
        if rows:
            yield header, rows


def _row(result: Result, beside: Sequence[str]) -> list[str]:
    metrics = result.metrics
    return [
        *(result.run, score(result), likely_range(result), baseline(result)),
        *(score(result, METRICS[name]) for name in beside),
        *(str(metrics["seeds"]), f"{round(metrics['epochs'], 1):g}", metrics["stopped"]),
    ]


def _stale(result: Result, width: int) -> list[str]:
    return [result.run, "stale", *[""] * (width - 3), str(result.problem)]


def data_notes(results: list[Result]) -> list[str]:
    """What reading the user's files turned up, once for each data set."""
    notes = (
        f"{result.dataset}: {note}"
        for result in results
        if not result.problem
        for note in result.record["notes"]
    )
    return list(dict.fromkeys(notes))


def precision_notes(results: list[Result]) -> list[str]:
    return [
        f"{result.run}: `precision: mixed` ran in float32, as no native bfloat16 was found."
        for result in results
        if not result.problem
        and result.spec("train").options.get("precision") == "mixed"
        and result.record["environment"].get("arithmetic") == "float32"
    ]
