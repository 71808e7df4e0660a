from pathlib import Path

import click

from perceptlab.cli._output import FILE, force_option, write_output


@click.command()
@click.argument("revisions", nargs=-1)
@click.option(
    "--run", "only", multiple=True, metavar="RUN", help="Only this run, or such as 'xor_*'."
)
@click.option("-o", "--output", type=FILE, help="[report.html]")
@force_option
def command(
    revisions: tuple[str, ...], only: tuple[str, ...], output: Path | None, force: bool
) -> None:
    """Write one HTML page that works offline. REVISIONS are as for `compare`."""
    from perceptlab.lab.git import Git
    from perceptlab.lab.layout import Lab
    from perceptlab.lab.privacy import ignore_here
    from perceptlab.lab.report.page import render_report
    from perceptlab.lab.revisions import WORKSPACE, open_revisions, two_or_more

    lab = Lab.around()
    committed = revisions or Git(lab).ask("rev-parse", "--verify", "HEAD")
    opened = open_revisions(lab, two_or_more(revisions) if committed else [WORKSPACE])
    output = output or lab.report
    write_output(output, render_report(lab, opened, only).encode(), ": lab report</title>", force)
    if any(revision.params().get("files") for revision in opened):  # its figures may show rows
        ignore_here(lab, [output.resolve()])
    click.echo(f"The report is in {output}.")
