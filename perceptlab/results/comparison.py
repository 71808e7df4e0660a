"""Judges one result against another, and says what differs between them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from perceptlab.results.record import spread, unpack_answers, weigh
from perceptlab.results.result import Result, Side

if TYPE_CHECKING:
    from perceptlab.results.statistics import Difference

CLASSES_SHOWN = 3


@dataclass
class Comparison:
    """Its fields are those of `compare --json`."""

    run: str
    verdict: str
    before: dict[str, Any]
    after: dict[str, Any]
    metric: str
    reason: str = ""
    split: str | None = None
    difference: float | None = None
    interval: tuple[float, float] | None = None
    p_value: float | None = None  # adjusted for the number of comparisons
    seeds_needed: int | None = None
    changes: dict[str, Any] = field(default_factory=dict)
    classes: list[dict[str, Any]] = field(default_factory=list)


def judge(pairs: Sequence[tuple[Side, Side]], metric: str = "accuracy") -> list[Comparison]:
    """A verdict for each pair. Together they give a false `better` or `worse` 5% of the time."""
    examined = [_examine(before, after, metric) for before, after in pairs]
    if tested := [(comparison, found) for comparison, found in examined if found]:
        from perceptlab.results.statistics import ALPHA, holm

        adjusted = holm([found.p_value for _, found in tested])
        for (comparison, found), p_value in zip(tested, adjusted, strict=True):
            comparison.interval, comparison.p_value = found.interval, p_value
            if p_value < ALPHA:
                comparison.verdict = "better" if found.estimate > 0 else "worse"
                continue
            comparison.seeds_needed = needed = found.seeds_needed(ALPHA / len(tested))
            comparison.reason = (
                f"about {needed} seeds a side would settle a difference of this size"
                if needed
                else f"the {comparison.split} set is the limit: it is too small to show a "
                "difference of this size, however many seeds are added"
            )
            if found.p_value < ALPHA:
                comparison.reason = (
                    f"not clear enough among {len(tested)} comparisons; {comparison.reason}"
                )
    return [comparison for comparison, _ in examined]


def _examine(before: Side, after: Side, metric: str) -> tuple[Comparison, "Difference | None"]:
    old, new = before.result, after.result
    run = (new or old or Result("")).run
    found = Comparison(run, "inconclusive", _about(before), _about(after), metric)

    def settled(verdict: str, reason: str = "") -> tuple[Comparison, None]:
        found.verdict, found.reason = verdict, reason
        return found, None

    sound = [result for result in (old, new) if result and not result.problem]
    validated = len(sound) == 2 and same_examples(sound[0], sound[1], "validation")
    found.split = split = "validation" if validated else "test"
    for about, result in ((found.before, old), (found.after, new)):
        if result in sound and result:
            scores = credit(result, split, metric).mean(1)
            about |= {"mean": float(scores.mean()), "seeds": len(scores)}
            about["std"] = float(spread(scores)) if len(scores) > 1 else None
    if new is None:
        return settled("removed", f"{after.revision} has no such run")
    if stale := [s for s in (before, after) if s.result and s.result.problem]:
        reasons = (f"in {s.revision}, {s.result and s.result.problem}" for s in stale)
        return settled("stale", "; ".join(dict.fromkeys(reasons)))
    if old is None:
        return settled("added", f"{before.revision} has no such run")
    found.changes = changes(old, new)
    if not same_examples(old, new, "test"):
        return settled("incomparable", "the test sets differ")
    answers = [[r.record["splits"][s]["right"] for s in (split, "test")] for r in (old, new)]
    found.difference = found.after["mean"] - found.before["mean"]
    if answers[0] == answers[1] and found.before["seeds"] == found.after["seeds"]:
        return settled("identical")
    found.classes = _moved_classes(old, new, split)
    if any(r.record["random"] and len(r.record["seeds"]) < 2 for r in (old, new)):
        return settled("inconclusive", "one seed of a random method earns no verdict; use five")
    from perceptlab.results.statistics import difference  # scipy is slow to import

    return found, difference(credit(old, split, metric), credit(new, split, metric))


def _about(side: Side) -> dict[str, Any]:
    return {
        "revision": side.revision,
        "commit": side.commit,
        "subject": side.subject,
        "run": side.result and side.result.run,
    }


def same_examples(old: Result, new: Result, split: str) -> bool:
    """The labels must agree, and so must every input column that both sides have."""
    a, b = (r.record["splits"].get(split, {}).get("fingerprint", {}) for r in (old, new))
    shared = a.keys() & b.keys()
    return len(shared) > 1 and all(a[key] == b[key] for key in shared)


def credit(result: Result, split: str, metric: str) -> np.ndarray:
    """[seeds, examples], whose mean is the metric."""
    evidence = result.record["splits"][split]
    return weigh(unpack_answers(evidence), evidence["support"], metric)


def _moved_classes(old: Result, new: Result, split: str) -> list[dict[str, Any]]:
    edges = np.cumsum(new.record["splits"][split]["support"])[:-1]
    before, after = (np.split(credit(r, split, "accuracy").mean(0), edges) for r in (old, new))
    moves = [
        {"class": name, "before": float(a.mean()), "after": float(b.mean())}
        for name, a, b in zip(new.record["classes"], before, after, strict=False)
        if len(a) and abs(a.mean() - b.mean()) > 1e-12
    ]
    return sorted(moves, key=lambda move: -abs(move["after"] - move["before"]))[:CLASSES_SHOWN]


def changes(old: Result, new: Result) -> dict[str, Any]:
    """What differs in how two results were made."""

    def differing(read: Any) -> dict[str, list[Any]]:
        """Where both have a value. A file or library that only one uses follows from its params."""
        a, b = read(old), read(new)
        return {k: [a.get(k), b.get(k)] for k in b if k in a and a[k] != b[k]}

    def merged(result: Result, part: str) -> dict[str, str]:
        return {k: v for spec in result.record["specs"].values() for k, v in spec[part].items()}

    def settings(result: Result) -> dict[str, Any]:
        data, train = result.spec("data"), result.spec("train")
        known = {**train.options, "data.source": next(iter(data.given.values())).get("source")}
        known |= {f"data.{key}": value for key, value in data.options.items()}
        return dict.fromkeys(sorted(written)) | known

    written = {
        prefix + key
        for result in (old, new)
        for prefix, stage in (("", "train"), ("data.", "data"))
        for entry in result.spec(stage).given.values()
        for key in entry
    }
    return {
        "params": {k: pair for k, pair in differing(settings).items() if k in written},
        "code": sorted(differing(lambda r: merged(r, "code"))),
        "data": old.record["splits"]["train"]["fingerprint"]
        != new.record["splits"]["train"]["fingerprint"]
        or not same_examples(old, new, "test"),
        "libraries": differing(lambda r: merged(r, "libraries")),
        "environment": differing(lambda r: r.record["environment"]),
    }
