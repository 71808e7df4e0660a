"""The page's opening: what got better or worse, by how much and why, in plain sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from perceptlab.base.texttables import some
from perceptlab.lab.report.phrases import listed, setting
from perceptlab.lab.revisions import WORKSPACE
from perceptlab.results.comparison import Comparison
from perceptlab.results.metrics import METRICS, Metric

ORDER = "worse", "better", "stale", "incomparable", "added", "removed", "inconclusive", "identical"
OPENINGS = {"worse": "got worse", "better": "got better", "inconclusive": "showed no clear change"}
MOST_NEW = 3  # more new runs than this share a line, without their scores


@dataclass(frozen=True)
class Item:
    verdict: str
    runs: list[str]
    text: str  # follows the runs' names


def is_news(comparison: Comparison) -> bool:
    return comparison.verdict != "identical" or bool(comparison.changes["params"])


def items(comparisons: Sequence[Comparison]) -> list[Item]:
    """The most pressing first. Runs of which the same is to be said share a line."""
    brief = sum(c.verdict == "added" for c in comparisons) > MOST_NEW
    groups: dict[tuple[str, str], list[Comparison]] = {}
    for c in sorted(comparisons, key=lambda c: ORDER.index(c.verdict)):
        groups.setdefault((c.verdict, _sentence(c, brief, "is")), []).append(c)
    return [
        Item(verdict, [c.run for c in same], _sentence(same[0], brief, "are") if same[1:] else text)
        for (verdict, text), same in groups.items()
    ]


def _sentence(c: Comparison, brief: bool, be: str) -> str:
    metric = METRICS[c.metric]
    match c.verdict:
        case "added" if brief or "mean" not in c.after:
            return f"{be} new."
        case "added":
            return f"{be} new, with {c.split} {metric.label} {metric.text(c.after['mean'])}."
        case "removed":
            return f"{be} no longer in the lab."
        case "stale":
            mend = " Run make." if f"in {WORKSPACE}," in c.reason else ""
            return f"cannot be judged: {c.reason}.{mend}"
        case "incomparable":
            return f"cannot be compared with before: {c.reason.rstrip('.')}. {_cause(c.changes)}"
        case "identical":
            return f"{be} unchanged." if not is_news(c) else f"scored the same. {_cause(c.changes)}"
    text = f"{OPENINGS[c.verdict]}: {c.split} {_move(metric, c.before['mean'], c.after['mean'])}"
    for name in METRICS.keys() & c.after.keys():
        text += f", and {_move(METRICS[name], c.before[name], c.after[name])}"
    doubt = f" It may be chance: {c.reason}." if c.verdict == "inconclusive" else ""
    return f"{text}. {_cause(c.changes)}{doubt}"


def _move(metric: Metric, before: float, after: float) -> str:
    old, new = metric.text(before), metric.text(after)
    if old == new:
        return f"{metric.label} stayed at {new}"
    size = abs(after - before)
    by = f"{100 * size:.2f} points" if metric.percent else metric.text(size)
    way = " (lower is better)" if metric.sign < 0 else ""
    return (
        f"{metric.label} {'rose' if after > before else 'fell'} by {by}, from {old} to {new}{way}"
    )


def _cause(changes: dict[str, Any]) -> str:
    causes = [
        f"{key} from {setting(old)} to {setting(new)}"
        for key, (old, new) in changes["params"].items()
    ]
    if changes["data"] and not any(key.startswith("data.") for key in changes["params"]):
        causes.append("the data")
    if changes["code"]:
        causes.append(f"the code ({some(changes['code'], 2)})")
    if changes["libraries"]:
        causes.append(f"the version of {some(list(changes['libraries']))}")
    if changes["environment"]:
        causes.append("the machine")
    return f"Changed: {listed(causes)}." if causes else "No setting, code or data changed."
