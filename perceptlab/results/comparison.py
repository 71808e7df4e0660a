"""Judges one result against another."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from perceptlab.results.changes import changes
from perceptlab.results.metrics import METRICS
from perceptlab.results.pairing import Incomparable, shared_split
from perceptlab.results.record import spread
from perceptlab.results.result import Result, Side
from perceptlab.results.statistics import ALPHA, Difference, difference, holm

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
    difference: float | None = None  # after - before, whichever way is better
    interval: tuple[float, float] | None = None
    p_value: float | None = None  # adjusted for the number of comparisons
    seeds_needed: int | None = None
    shared_rows: int | None = None  # if the sides also have rows of their own
    changes: dict[str, Any] = field(default_factory=dict)
    classes: list[dict[str, Any]] = field(default_factory=list)


def judge(pairs: Sequence[tuple[Side, Side]], metric: str | None = None) -> list[Comparison]:
    """A verdict for each pair. Together they give a false `better` or `worse` 5% of the time."""
    examined = [_examine(before, after, metric) for before, after in pairs]
    tested = [(comparison, found) for comparison, found in examined if found]
    adjusted = holm([found.p_value for _, found in tested])
    for (comparison, found), p_value in zip(tested, adjusted, strict=True):
        comparison.interval, comparison.p_value = found.interval, p_value
        if p_value < ALPHA:
            gained = METRICS[comparison.metric].sign * found.estimate > 0
            comparison.verdict = "better" if gained else "worse"
        elif _only_the_machine(comparison.changes):
            comparison.reason = "params, code and data are the same: only the machine differs"
        else:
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


def _only_the_machine(changed: dict[str, Any]) -> bool:
    elsewhere = changed["environment"] or changed["libraries"]
    return bool(elsewhere) and not any(changed[part] for part in ("params", "code", "data"))


def _examine(before: Side, after: Side, asked: str | None) -> tuple[Comparison, Difference | None]:
    old, new = before.result, after.result
    sound = [result for result in (old, new) if result and not result.problem and result.evidence]
    split, cause = sound[0].last_split if sound else "test", ""
    if len(sound) == 2:
        try:
            split = shared_split(*sound)
        except Incomparable as error:
            cause = str(error)
    metric = METRICS[common_metric(sound[-1:] if cause else sound, split, asked)]
    run = (new or old or Result("")).run
    found = Comparison(run, "inconclusive", _about(before), _about(after), metric.name, split=split)
    for about, result in ((found.before, old), (found.after, new)):
        evidence = result.evidence.get(split) if result and result in sound else None
        if evidence and evidence.has(metric.name):
            about |= _scores(evidence.values(metric))

    def settled(verdict: str, reason: str = "") -> tuple[Comparison, None]:
        found.verdict, found.reason = verdict, reason
        return found, None

    if new is None:
        return settled("removed", f"{after.revision} has no such run")
    if stale := [s for s in (before, after) if s.result and s.result.problem]:
        reasons = (f"in {s.revision}, {s.result and s.result.problem}" for s in stale)
        return settled("stale", "; ".join(dict.fromkeys(reasons)))
    if old is None:
        return settled("added", f"{before.revision} has no such run")
    found.changes = changes(old, new)
    if cause or len(sound) < 2:
        return settled("incomparable", cause or "a side has no held-out examples. Give it some")

    sides = old.evidence[split], new.evidence[split]
    gap = difference(*sides, metric)
    found.before |= _scores(gap.before)
    found.after |= _scores(gap.after)
    found.difference = gap.estimate
    if metric != new.shown:  # which is easier to picture
        beside = difference(*sides, new.shown)
        found.before[new.shown.name] = float(beside.before.mean())
        found.after[new.shown.name] = float(beside.after.mean())
    if not gap.rows == sides[0].rows == sides[1].rows:
        found.shared_rows = gap.rows
    elif _identical(old, new, metric.credit):
        return settled("identical")
    else:
        found.classes = _moved_classes(old, new, split)
    if any(r.record["random"] and len(r.record["seeds"]) < 2 for r in (old, new)):
        return settled("inconclusive", "one seed of a random method earns no verdict; use five")
    return found, gap


def common_metric(results: Sequence[Result], split: str, asked: str | None) -> str:
    """The one asked for, or else the usual one, or else accuracy: the first that all sides have."""
    usual = [result.judged_by for result in reversed(results)]
    for name in filter(None, [asked, *usual]):
        if all(split not in r.evidence or r.evidence[split].has(name) for r in results):
            positives = {result.record.get("positive") for result in results}
            if name != "average_precision" or len(positives) < 2:
                return name
    return results[-1].shown.name if results else "accuracy"


def _identical(old: Result, new: Result, credit: str) -> bool:
    for split in old.evidence.keys() & new.evidence.keys():
        a, b = old.evidence[split], new.evidence[split]
        if credit in a.by_seed and credit in b.by_seed:
            one, other = a.by_seed[credit], b.by_seed[credit]
            if len(one) != len(other) or not np.allclose(one, other, rtol=1e-9, atol=0):
                return False
            _, ours, theirs = np.intersect1d(a.place, b.place, return_indices=True)
            if not np.allclose(a.credit[credit][ours], b.credit[credit][theirs], rtol=1e-3):
                return False
    return True


def _scores(values: np.ndarray) -> dict[str, Any]:
    std = float(spread(values)) if len(values) > 1 else None
    return {"mean": float(values.mean()), "seeds": len(values), "std": std}


def _about(side: Side) -> dict[str, Any]:
    return {
        "revision": side.revision,
        "commit": side.commit,
        "subject": side.subject,
        "run": side.result and side.result.run,
    }


def _moved_classes(old: Result, new: Result, split: str) -> list[dict[str, Any]]:
    before = dict(zip(old.record["classes"], old.recall(split), strict=True))
    moves = [
        {"class": name, "before": float(before[name]), "after": float(after)}
        for name, after in zip(new.record["classes"], new.recall(split), strict=True)
        if abs(before.get(name, after) - after) > 1e-5
    ]
    return sorted(moves, key=lambda move: -abs(move["after"] - move["before"]))[:CLASSES_SHOWN]
