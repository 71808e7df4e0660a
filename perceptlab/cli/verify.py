import click


@click.command()
@click.argument("revision", default="workspace")
@click.option("--run", "runs", multiple=True, metavar="RUN", help="Retrain only this run.")
def command(revision: str, runs: tuple[str, ...]) -> None:
    """Retrain REVISION in a temporary folder and check its recorded results.

    Exits with 1 if any run is not reproduced. This runs the revision's own code.
    """
    from perceptlab.base.texttables import terminal_table
    from perceptlab.errors import LabError
    from perceptlab.lab.layout import Lab
    from perceptlab.lab.revisions import open_revisions
    from perceptlab.lab.verification import NOT_REPRODUCED, verify

    lab = Lab.around()
    (opened,) = open_revisions(lab, [revision])
    if not (findings := verify(lab, opened, runs)):
        raise LabError(f"{opened.label} has no runs to verify.")
    click.echo(terminal_table(("run", "outcome", "detail"), findings))
    if any(finding.outcome == NOT_REPRODUCED for finding in findings):
        raise SystemExit(1)
