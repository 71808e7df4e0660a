from pathlib import Path

import click


@click.command()
@click.argument("revisions", nargs=-1)
@click.option(
    "-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="[report.html]"
)
def command(revisions: tuple[str, ...], output: Path | None) -> None:
    """Write one HTML page that works offline. REVISIONS are as for `compare`."""
    from perceptlab.drawing.report import render_report
    from perceptlab.git import Git
    from perceptlab.layout import Lab
    from perceptlab.results.revisions import WORKSPACE, open_revisions, two_or_more
    from perceptlab.storage import write

    lab = Lab.around()
    committed = revisions or Git(lab).ask("rev-parse", "--verify", "HEAD")
    opened = open_revisions(lab, two_or_more(revisions) if committed else [WORKSPACE])
    output = output or lab.report
    write(output, render_report(lab, opened))
    click.echo(f"The report is in {output}.")
