"""Puts the page together."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import jinja2

from perceptlab.lab.layout import Lab
from perceptlab.lab.params import require_run
from perceptlab.lab.report import news
from perceptlab.lab.report.phrases import count
from perceptlab.lab.report.sections import data_sections
from perceptlab.lab.revisions import Revision, pair_revisions
from perceptlab.results import wording
from perceptlab.results.comparison import judge
from perceptlab.results.result import Side

MOST_OPEN = 3  # so few runs start unfolded, and so do so few changed ones


def render_report(lab: Lab, revisions: Sequence[Revision], only: Sequence[str] = ()) -> str:
    """The last revision's results, against the earlier ones. `only` has names or patterns."""
    latest, runs = revisions[-1], _chosen(revisions, only)
    if len(revisions) > 1:
        pairs = pair_revisions(revisions, runs)
    else:
        pairs = [(Side(None, "the start"), latest.side(latest.result(run))) for run in runs]
    comparisons = judge(pairs)
    sections = data_sections(lab, revisions, runs)
    shown = {run.name for section in sections for run in section.runs}
    unfolded = {c.run for c in comparisons if c.verdict in ("better", "worse")}
    unfolded = unfolded if len(unfolded) <= MOST_OPEN else set()
    unfolded |= {section.account.run for section in sections if section.account}
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["count"] = count
    return templates.get_template("page.html").render(
        name=lab.root.resolve().name,
        revisions=revisions,
        only=only,
        news={title: news.items(group) for title, group in wording.by_title(comparisons).items()},
        evidence=wording.by_title([c for c in comparisons if c.changes and news.is_news(c)]),
        footnote=wording.footnote(comparisons),
        sections=sections,
        shown=shown,
        unfolded=unfolded if len(shown) > MOST_OPEN else shown,
        wording=wording,
    )


def _chosen(revisions: Sequence[Revision], patterns: Sequence[str]) -> list[str]:
    runs = dict.fromkeys(run for revision in reversed(revisions) for run in revision.runs())
    for pattern in patterns:
        if not any(fnmatchcase(run, pattern) for run in runs):
            require_run({"runs": runs}, pattern)
    return [run for run in runs if any(fnmatchcase(run, pattern) for pattern in patterns or "*")]
