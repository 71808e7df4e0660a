"""How each class fared, from the files in results/RUN."""

import csv
import io
from dataclasses import dataclass

from perceptlab.results.result import Result

LARGEST_MATRIX = 10  # classes; more do not fit a phone, so only the weakest are listed


@dataclass(frozen=True)
class ClassScore:
    name: str
    examples: int
    recall: float
    precision: float | None  # None if the class is never predicted
    counts: list[float]  # its row of the matrix, as a mean over seeds; empty for many classes


def csv_rows(result: Result, file: str) -> list[list[str]]:
    return list(csv.reader(io.StringIO(result.files.get(file, b"").decode())))[1:]


def class_scores(result: Result) -> list[ClassScore]:
    """Beside a matrix, precision is that of its column, and not a mean of each seed's own."""
    lines = csv_rows(result, "classes.csv")
    cells = {(actual, said): float(n) for actual, said, n in csv_rows(result, "confusion.csv")}
    keys = [line[0] for line in lines] if len(lines) <= LARGEST_MATRIX else []
    scores = []
    for name, (key, mean, recall, _, size) in zip(result.record["classes"], lines, strict=True):
        precision: float | None = float(mean)
        if keys:
            said = sum(cells.get((actual, key), 0) for actual in keys)
            precision = cells.get((key, key), 0) / said if said else None
        counts = [cells.get((key, other), 0) for other in keys]
        scores.append(ClassScore(name, int(size), float(recall), precision, counts))
    return scores
