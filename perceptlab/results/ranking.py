"""Ranks the runs on each of the user's data sets, and says which to use."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from perceptlab.base.texttables import some
from perceptlab.results import wording
from perceptlab.results.comparison import Comparison, common_metric, judge
from perceptlab.results.metrics import METRICS, Metric
from perceptlab.results.record import spread
from perceptlab.results.result import Result, Side
from perceptlab.results.statistics import ALPHA, Difference, holm

SPLIT = "validation"  # choosing on the test rows would flatter their score


@dataclass(frozen=True)
class Place:
    run: str
    mean: float
    spread: float  # over seeds
    is_linear: bool
    beats_guessing: bool
    against_best: Comparison | None  # None for the best itself

    @property
    def verdict(self) -> str:
        return self.against_best.verdict if self.against_best else "best"

    @property
    def is_level(self) -> bool:
        """Whether it was tested against the best, and could not be told from it."""
        tested = self.against_best is not None and self.against_best.p_value is not None
        return self.verdict == "identical" or (tested and self.verdict == "inconclusive")


@dataclass(frozen=True)
class Ranking:
    dataset: str
    metric: Metric
    out_of_fold: bool
    group: str | None  # the column that kept rows together
    places: list[Place]  # the best first

    @property
    def choice(self) -> Place | None:
        """A linear model if it is level with the best, or else the best that beats guessing."""
        useful = [place for place in self.places if place.beats_guessing]
        simple = [p for p in useful if p.is_linear and (p.is_level or p is self.places[0])]
        return next(iter(simple + useful), None)

    @property
    def title(self) -> str:
        rows = "out of fold" if self.out_of_fold else "on the validation rows"
        way = "lower" if self.metric.sign < 0 else "higher"
        return f"{self.dataset}: runs ranked by {self.metric.label} {rows} ({way} is better)"

    @property
    def table(self) -> tuple[list[str], list[list[str]]]:
        header = ["run", self.metric.label, "against the best [95% interval]", "verdict"]
        return [*header, "beats guessing"], [
            [
                place.run,
                self.metric.text(place.mean, place.spread),
                wording.gap(place.against_best) if place.against_best else "-",
                place.verdict,
                "yes" if place.beats_guessing else "not clearly",
            ]
            for place in self.places
        ]

    @property
    def footnote(self) -> str:
        """Why a verdict is `inconclusive` beside an interval that leaves out zero."""
        level = [place.against_best for place in self.places if place.is_level]
        if any(c and c.interval and c.interval[0] * c.interval[1] > 0 for c in level):
            return "Verdicts allow for judging several runs at once, and intervals do not."
        return ""

    @property
    def advice(self) -> str:
        choice, (best, *rest), label = self.choice, self.places, self.metric.label
        if choice is None:
            advice = (
                f"No run on {self.dataset} clearly beats guessing, so rely on none of them yet. "
                "It takes more rows, or columns that say more about the target."
            )
            if self.group:
                advice += f" That is for a new {self.group}; for known ones, set `group: false`."
            return advice
        if choice is not best and choice.is_linear and choice.is_level:
            return (
                f"Use {choice.run}: it is the simplest, and these rows cannot tell it from "
                f"{best.run}, which has the best {label}."
            )
        if choice is not best:
            return f"Use {choice.run}: it has the best {label} of those that clearly beat guessing."
        advice = f"Use {best.run}: it has the best {label}"
        if worse := [place.run for place in rest if place.verdict == "worse"]:
            advice += f", clearly better than {some(worse)}"
        if level := [place.run for place in rest if place.is_level]:
            advice += f"; these rows cannot tell it from {some(level)}"
        return f"{advice}."


def rankings(results: Sequence[Result]) -> list[Ranking]:
    """One for each of the user's data sets with runs to choose from, or a warning to give."""
    by_dataset: dict[str, list[Result]] = {}
    for result in results:
        if not result.problem and result.record.get("splitting") and SPLIT in result.evidence:
            by_dataset.setdefault(result.dataset, []).append(result)
    found = [rank(runs) for runs in by_dataset.values()]
    return [ranking for ranking in found if len(ranking.places) > 1 or ranking.choice is None]


def rank(results: list[Result]) -> Ranking:
    metric = METRICS[common_metric(results, SPLIT, None)]
    values = {result.run: result.evidence[SPLIT].values(metric) for result in results}
    best, *rest = ranked = sorted(results, key=lambda r: -metric.sign * values[r.run].mean())
    verdicts = judge([(Side(best, best.run), Side(r, r.run)) for r in rest], metric.name)
    doubts = holm([_doubt(result) for result in ranked])
    places = [
        Place(
            result.run,
            float(values[result.run].mean()),
            float(spread(values[result.run])),
            result.record.get("is_linear", False),
            doubt < ALPHA,
            comparison,
        )
        for result, doubt, comparison in zip(ranked, doubts, [None, *verdicts], strict=True)
    ]
    folds, group = best.record["splitting"]["folds"], best.record["splitting"].get("group")
    return Ranking(best.dataset, metric, bool(folds), group, places)


def _doubt(result: Result) -> float:
    """The p-value of the run's gain over guessing; 1 if it has none."""
    gain, variance, freedom = result.record["splits"][SPLIT]["over_guessing"]
    if METRICS[result.judged_by].sign * gain <= 0:
        return 1.0
    return Difference(np.zeros(1), np.array([gain]), 0, variance, freedom, variance).p_value
