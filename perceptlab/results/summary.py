"""The table of results that `make` ends with."""

from perceptlab.results.revisions import Result
from perceptlab.texttables import percent

HEADER = "run", "test accuracy", "balanced", "baseline", "loss", "seeds", "epochs", "stopped by"


def summary_row(result: Result) -> list[str]:
    if result.problem:
        return [result.run, "stale", *[""] * (len(HEADER) - 3), result.problem]
    metrics = result.metrics
    test = metrics["test"]
    return [
        result.run,
        percent(test["accuracy"], test["accuracy_std"] if metrics["seeds"] > 1 else None),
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
