import click

from perceptlab.cli._metric import metric_option


@click.command()
@click.argument("revisions", nargs=-1)
@click.option("--run", "only", multiple=True, metavar="RUN", help="Judge only this run.")
@click.option("--runs", nargs=2, metavar="A B", help="Judge run B against run A, in one revision.")
@metric_option
@click.option("--json", "form", flag_value="json", help="Print JSON.")
@click.option("--markdown", "form", flag_value="markdown", help="Print Markdown.")
@click.option("--strict", is_flag=True, help="Exit with 1 if any run is worse or stale.")
def command(
    revisions: tuple[str, ...],
    only: tuple[str, ...],
    runs: tuple[str, str] | None,
    metric: str | None,
    form: str | None,
    strict: bool,
) -> None:
    """Say whether a change really helped.

    REVISIONS are commits, branches, tags, DVC experiments or `workspace`. Later ones are judged
    against the first. With one, the workspace is judged against it; with none, against HEAD.
    """
    from dataclasses import asdict

    from perceptlab.base.files import json_text
    from perceptlab.lab.layout import Lab
    from perceptlab.lab.revisions import (
        WORKSPACE,
        open_revisions,
        pair_revisions,
        pair_runs,
        two_or_more,
    )
    from perceptlab.results import comparison, wording

    lab = Lab.around()
    if runs and len(revisions) > 1:
        raise click.UsageError("--runs compares within one revision. Give at most one.")
    if runs:
        pairs = pair_runs(open_revisions(lab, revisions or [WORKSPACE])[0], *runs)
    else:
        pairs = pair_revisions(open_revisions(lab, two_or_more(revisions)), only)
    found = comparison.judge(pairs, metric)
    if form == "json":
        click.echo(json_text(list(map(asdict, found))), nl=False)
    elif not found:
        click.echo("Neither side has any runs.")
    else:
        click.echo(wording.as_markdown(found) if form == "markdown" else wording.as_text(found))
    if strict and any(c.verdict in ("worse", "stale") for c in found):
        raise SystemExit(1)
