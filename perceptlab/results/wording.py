"""Comparisons in words and table cells, for the terminal, Markdown and the report alike."""

import json
from collections.abc import Sequence
from typing import Any

from perceptlab.base.texttables import escaped, markdown_table, plain, some, terminal_table
from perceptlab.results.comparison import Comparison
from perceptlab.results.metrics import METRICS

HEADER = "run", "metric", "split", "before", "after", "difference [95% interval]", "verdict"


def title(comparison: Comparison) -> str:
    def name(side: dict[str, Any]) -> str:
        return str(side["revision"] + (f' "{side["subject"]}"' if side["subject"] else ""))

    return " → ".join(dict.fromkeys(map(name, (comparison.before, comparison.after))))


def score(comparison: Comparison, side: dict[str, Any]) -> str:
    return METRICS[comparison.metric].text(side["mean"], side["std"]) if "mean" in side else "-"


def gap(comparison: Comparison) -> str:
    c = comparison
    return "-" if c.difference is None else METRICS[c.metric].change(c.difference, c.interval)


def row(comparison: Comparison) -> list[str]:
    c = comparison
    names = " → ".join(dict.fromkeys(filter(None, (c.before["run"], c.after["run"]))))
    scores = [score(c, side) for side in (c.before, c.after)]
    return [names, METRICS[c.metric].label, c.split or "-", *scores, gap(c), c.verdict]


def moves(pairs: dict[str, list[Any]]) -> str:
    def show(value: Any) -> str:
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    return ", ".join(f"{key} {show(a)} → {show(b)}" for key, (a, b) in pairs.items())


def details(comparison: Comparison) -> list[str]:
    changes = comparison.changes
    lines = [f"{comparison.verdict}: {comparison.reason}"] if comparison.reason else []
    if comparison.verdict != "identical":
        for name in METRICS.keys() & comparison.after.keys():
            before, after = (
                METRICS[name].text(s[name]) for s in (comparison.before, comparison.after)
            )
            lines.append(f"{METRICS[name].label}: {before} → {after}")
    if comparison.shared_rows:
        lines.append(f"judged on the {comparison.shared_rows:,} held-out rows that both sides have")
    if changes and (comparison.verdict != "identical" or changes["params"]):
        lines.append(f"params: {moves(changes['params']) or 'same'}")
        lines.append(
            f"code: {some(changes['code']) or 'same'}; "
            f"data: {'changed' if changes['data'] else 'same'}; "
            f"libraries: {moves(changes['libraries']) or 'same'}"
        )
        if changes["environment"]:
            lines.append(f"machine: {moves(changes['environment'])}")
    if comparison.classes:
        moved = (f'"{c["class"]}" {c["before"]:.1%} → {c["after"]:.1%}' for c in comparison.classes)
        lines.append(f"classes that moved most: {', '.join(moved)}")
    return lines


def footnote(comparisons: Sequence[Comparison]) -> str:
    tested = sum(c.p_value is not None for c in comparisons)
    used = [METRICS[name] for name in dict.fromkeys(c.metric for c in comparisons)]
    parts = ["Means ± one standard deviation over seeds."]
    if any(metric.percent for metric in used):
        parts.append("Differences of percentages are in points.")
    if falling := [metric.label for metric in used if metric.sign < 0]:
        parts.append(f"Lower {' or '.join(falling)} is better.")
    if tested > 1:
        parts.append(f"Verdicts allow for judging {tested} changes at once.")
    return " ".join(parts)


def by_title(comparisons: Sequence[Comparison]) -> dict[str, list[Comparison]]:
    groups: dict[str, list[Comparison]] = {}
    for comparison in comparisons:
        groups.setdefault(title(comparison), []).append(comparison)
    return groups


def as_text(comparisons: Sequence[Comparison]) -> str:
    blocks = []
    for heading, group in by_title(comparisons).items():
        blocks += [plain(heading), terminal_table(HEADER, list(map(row, group)))]
        blocks += ["\n  ".join(map(plain, [c.run, *details(c)])) for c in group if details(c)]
    return "\n\n".join([*blocks, footnote(comparisons)])


def as_markdown(comparisons: Sequence[Comparison]) -> str:
    blocks = []
    for heading, group in by_title(comparisons).items():
        blocks += [f"### {escaped(heading)}", markdown_table(HEADER, list(map(row, group)))]
        for c in filter(details, group):
            blocks.append("\n- ".join([f"**{escaped(c.run)}**", *map(escaped, details(c))]))
    return "\n\n".join([*blocks, footnote(comparisons)])
