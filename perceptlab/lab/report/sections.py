"""What the page says of each data set, and of each run on it."""

from collections.abc import Sequence
from dataclasses import dataclass

from perceptlab.lab.layout import Lab
from perceptlab.lab.report import pictures
from perceptlab.lab.report.account import Account, account, guessing
from perceptlab.lab.report.classes import LARGEST_MATRIX, ClassScore, class_scores
from perceptlab.lab.report.phrases import setting
from perceptlab.lab.revisions import Revision
from perceptlab.results import summary
from perceptlab.results.metrics import METRICS
from perceptlab.results.result import Result


@dataclass(frozen=True)
class Settings:
    written: dict[str, str]
    defaults: dict[str, str]


@dataclass(frozen=True)
class RunSection:
    name: str
    score: str
    split: str
    settings: Settings
    environment: dict[str, str]
    classes: list[ClassScore]
    is_drawn: bool
    film: pictures.Film | None
    pictures: dict[str, str]


@dataclass(frozen=True)
class DataSection:
    name: str
    headline: str
    account: Account | None  # of the user's own data
    notes: list[str]
    settings: Settings
    header: list[str]
    scores: list[list[str]]
    charts: list[tuple[str, str]]
    runs: list[RunSection]


def data_sections(lab: Lab, revisions: Sequence[Revision], runs: list[str]) -> list[DataSection]:
    """Of the last revision. Stale runs have no part in them."""
    sound = [
        (revision, result)
        for revision in revisions
        for result in map(revision.result, revision.runs())
        if not result.problem
    ]
    latest = [result for revision, result in sound if revision is revisions[-1]]
    sections, shown = [], set[bytes]()
    for name in dict.fromkeys(result.dataset for result in latest if result.run in runs):
        rivals = [result for result in latest if result.dataset == name]
        results = [result for result in rivals if result.run in runs]
        versions = [(at.name, r) for at, r in sound if r.dataset == name and r.run in runs]
        first = results[0]
        own = account(results, rivals) if f"files.{name}" in first.spec("data").given else None
        header, scores = _scores(results)
        section = DataSection(
            name=name,
            headline=" ".join([own.task, own.advice, own.worth[0]]) if own else _headline(results),
            account=own,
            notes=list(dict.fromkeys(note for r in results for note in r.record["notes"])),
            settings=_settings(first, "data"),
            header=header,
            scores=scores,
            charts=pictures.curve_charts(versions),
            runs=[_run_section(lab, result, shown) for result in results],
        )
        sections.append(section)
    return sections


def _headline(results: list[Result]) -> str:
    metric, split = results[0].shown, results[0].last_split
    values = [r.metrics[split][metric.name] for r in results if split in r.metrics]
    span = " to ".join(dict.fromkeys(map(metric.text, (min(values), max(values)))))
    guessed = guessing(results[0]).get(metric.name)
    beside = "" if guessed is None else f"; guessing gets {metric.text(guessed)}"
    return f"{split.capitalize()} {metric.label} {span}{beside}."


def _scores(results: list[Result]) -> tuple[list[str], list[list[str]]]:
    """Guessing has a row of its own, so that each metric stands over its own baseline."""
    shown, guessed = results[0].shown, guessing(results[0])
    beside = [METRICS[name] for name in summary.BESIDE[shown.name]]
    header = ["run", f"test {shown.label}", "95% range", *(metric.label for metric in beside)]
    rows = [
        [
            *(r.run, summary.score(r), summary.likely_range(r)),
            *(summary.score(r, metric) for metric in beside),
            *(str(r.metrics["seeds"]), setting(round(r.metrics["epochs"])), r.metrics["stopped"]),
        ]
        for r in results
    ]
    if guessed:
        first, *rest = (
            m.text(guessed[m.name]) if m.name in guessed else "-" for m in (shown, *beside)
        )
        rows.append(["(guessing)", first, "-", *rest, "-", "-", "-"])
    return [*header, "seeds", "epochs", "stopped by"], rows


def _settings(result: Result, stage: str) -> Settings:
    spec = result.spec(stage)
    written = {key: value for entry in spec.given.values() for key, value in entry.items()}
    return Settings(
        {key: setting(value) for key, value in written.items()},
        {key: setting(value) for key, value in spec.options.items() if key not in written},
    )


def _run_section(lab: Lab, result: Result, shown: set[bytes]) -> RunSection:
    figures, classes = pictures.drawn_figures(lab, result), class_scores(result)
    unwanted = ["confusion"] if len(classes) <= LARGEST_MATRIX else []  # the page has its own
    return RunSection(
        name=result.run,
        score=f"{result.shown.label} {summary.score(result)}",
        split=result.last_split,
        settings=_settings(result, "train"),
        environment=result.record["environment"],
        classes=classes,
        is_drawn=figures is not None,
        film=pictures.film(figures or {}),
        pictures=pictures.stills(figures or {}, unwanted, shown),
    )
