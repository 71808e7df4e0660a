"""The table of results that `make` ends with."""

from perceptlab.base.texttables import percent
from perceptlab.results.result import Result

HEADER = "run", "test accuracy", "balanced", "baseline", "loss", "seeds", "epochs", "stopped by"
FOOTNOTE = (
    "Means ± one standard deviation over seeds. The baseline always says the commonest class."
)


def test_accuracy(result: Result) -> str:
    test = result.metrics["test"]
    return percent(test["accuracy"], test["accuracy_std"] if result.metrics["seeds"] > 1 else None)


def summary_row(result: Result) -> list[str]:
    if result.problem:
        return [result.run, "stale", *[""] * (len(HEADER) - 3), result.problem]
    metrics = result.metrics
    test = metrics["test"]
    return [
        result.run,
        test_accuracy(result),
        percent(test["balanced_accuracy"]),
        percent(test["majority_baseline"]),
        f"{test['loss']:.4f}",
        str(metrics["seeds"]),
        f"{metrics['epochs']:g}",
        metrics["stopped"],
    ]


def data_notes(results: list[Result]) -> list[str]:
    """What reading the user's files turned up, once for each data set."""
    notes = (
        f"{result.spec('train').options['dataset']}: {note}"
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
