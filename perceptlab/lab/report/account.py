"""What a model of the user's own data is worth, for a reader who is not a specialist."""

from collections.abc import Sequence
from dataclasses import dataclass

from perceptlab.lab.report.classes import class_scores, csv_rows
from perceptlab.lab.report.phrases import count, listed
from perceptlab.results import summary
from perceptlab.results.importance import Importance
from perceptlab.results.metrics import METRICS
from perceptlab.results.ranking import SPLIT, Place, Ranking, rank
from perceptlab.results.result import Result

MOST_NAMED = 6  # classes
EVEN = 0.6  # up to this share of the rows, the positive class of two is the one to speak of


@dataclass(frozen=True)
class Account:
    run: str  # the one that it is about
    task: str
    advice: str
    worth: list[str]
    basis: str  # of the verdicts
    verdicts: list[tuple[str, str]]  # each with its sentence
    columns: str
    split: str


def account(chosen: Sequence[Result], rivals: Sequence[Result]) -> Account:
    """Of the best of the `chosen` runs. `rivals` are all runs on the data, these included."""
    ranked = {r.run: r for r in rivals if r.record.get("splitting") and SPLIT in r.evidence}
    ranking = rank(list(ranked.values())) if ranked else None
    order = [p.run for p in (ranking.choice, *ranking.places) if p] if ranking else []
    result = next((r for run in order for r in chosen if r.run == run), chosen[0])
    advises = ranking and (len(ranking.places) > 1 or not ranking.choice)
    return Account(
        run=result.run,
        task=_task(result),
        advice=ranking.advice if ranking and advises else "",
        worth=_of_classes(result) if result.record["classes"] else _of_numbers(result),
        basis=_basis(ranking) if ranking else "",
        verdicts=_verdicts(result, ranking, ranked) if ranking else [],
        columns=_columns(result),
        split=_split(result),
    )


def guessing(result: Result) -> dict[str, float]:
    """By metric, the score of someone who sees no input."""
    figures = result.metrics[result.last_split]
    if "baseline" not in figures and "majority_baseline" in figures:
        return {"accuracy": figures["majority_baseline"]}
    return figures.get("baseline", {})


def _task(result: Result) -> str:
    target = result.record.get("target") or result.spec("data").options.get("target")
    kinds = [f"“{name}”" for name in result.record["classes"]]
    what = listed(kinds, "or") if kinds else "a number"
    if len(kinds) > MOST_NAMED:
        what = f"one of {len(kinds):,} classes"
    return f"The task is to predict {f'“{target}”' if target else 'the label'}, which is {what}."


def _on(result: Result) -> str:
    rows = result.metrics[result.last_split].get("rows")
    return f"On the {f'{rows:,} ' if rows else ''}{result.last_split} rows, {result.run}"


def _of_classes(result: Result) -> list[str]:
    figures, guessed = result.metrics[result.last_split], guessing(result)
    likely = summary.likely_range(result)
    right = f"{_on(result)} is right {figures['accuracy']:.1%} of the time"
    right += "." if likely == "-" else f" (on new rows, probably {likely})."
    if guessed:
        right += f" Always guessing the commonest class gets {guessed['accuracy']:.1%}."
    scores = class_scores(result)
    rare = min((one for one in scores if one.examples), key=lambda one: one.examples)
    if len(scores) == 2:
        positive = scores[result.record.get("positive", 1)]
        if 0 < positive.examples <= EVEN * sum(one.examples for one in scores):
            rare = positive
    caught = (
        f"Of the {rare.examples:,} rows that are “{rare.name}”"
        f"{', the rarest class' if len(scores) > 2 else ''}, "
        f"it catches {count(rare.recall * rare.examples)} ({rare.recall:.1%}). "
    )
    if rare.precision is None:
        return [right, f"{caught}It never says “{rare.name}”."]
    return [
        right,
        f"{caught}When it says “{rare.name}”, {rare.precision:.1%} of its alarms are right.",
    ]


def _of_numbers(result: Result) -> list[str]:
    figures, guessed, mae = result.metrics[result.last_split], guessing(result), METRICS["mae"]
    typical = f"{_on(result)} is typically off by {mae.text(figures['mae'])} (mean absolute error)."
    if guessed:
        typical += f" Always guessing the average is off by {mae.text(guessed['mae'])}."
    share = f"{figures['r2']:.1%}" if figures["r2"] > 0 else "none"
    return [typical, f"It explains {share} of the variation between rows (R²)."]


def _basis(ranking: Ranking) -> str:
    meaning = {
        "log_loss": "log loss, which punishes wrong answers the more the surer they were",
        "rmse": "RMSE, an average error in which large misses count extra",
    }.get(ranking.metric.name, ranking.metric.label)
    way = "Lower" if ranking.metric.sign < 0 else "Higher"
    return f"Judged on the validation rows by {meaning}. {way} is better."


def _verdicts(result: Result, ranking: Ranking, ranked: dict[str, Result]) -> list[tuple[str, str]]:
    metric, (best, *rest) = ranking.metric, ranking.places

    def named(place: Place) -> str:
        trees = ranked[place.run].spec("train").options["model"] == "boosted_trees"
        kind = " (the linear model)" if place.is_linear else " (the trees)" if trees else ""
        return place.run + kind

    def against(place: Place, other: float | None) -> str:
        scores = metric.text(place.mean) + (
            "" if other is None else f" against {metric.text(other)}"
        )
        return f"{metric.label} {scores}"

    lines = []
    for place in (place for place in ranking.places if place.run == result.run):
        guessed = result.metrics[SPLIT]["baseline"].get(metric.name)
        verdict, words = (
            ("better", "clearly beats")
            if place.beats_guessing
            else ("inconclusive", "does not clearly beat")
        )
        lines.append((verdict, f"{named(place)} {words} guessing: {against(place, guessed)}."))
    for place in rest:
        words = {
            "worse": "is clearly worse than",
            "better": "is clearly better than",
            "identical": "scores the same as",
            "inconclusive": "cannot be told apart from",
        }.get(place.verdict, "cannot be compared with")
        text = f"{named(place)} {words} {named(best)}: {against(place, best.mean)}."
        lines.append((place.verdict, text))
    return lines


def _columns(result: Result) -> str:
    found = [
        Importance(column, float(importance), float(spread))
        for column, importance, spread in csv_rows(result, "importance.csv")
    ]
    if not (clear := [f"“{one.column}”" for one in found if one.is_clear]):
        return f"No column clearly matters to {result.run}." if found else ""
    text = f"{result.run} relies on {listed(clear)}{', in that order' if clear[1:] else ''}."
    if others := [f"“{one.column}”" for one in found if not one.is_clear]:
        text += f" Shuffling {listed(others, 'or')} does it no clear harm."
    return f"{text} That is what the model uses, which need not be a cause."


def _split(result: Result) -> str:
    if not (splitting := result.record.get("splitting")):
        return ""
    reason = {
        "rows": "No column is taken to group the rows or to order them in time, so",
        "group": "A model must not be tested on a group that it has seen, so",
        "time": "A model must not be tested on the past after seeing the future, so",
    }[splitting["by"]]
    text = f"{reason} {splitting['why']}."
    if folds := splitting["folds"]:
        text += f" The training rows form {folds} folds, and each is validated by a model that"
        text += " did not see it."
    if result.last_split == "test":
        text += " The test rows play no part in training or in choosing a run."
    return text
