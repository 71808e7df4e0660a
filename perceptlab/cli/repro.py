import click

from perceptlab.results.summary import tables


@click.command()
@click.argument("runs", nargs=-1)
@click.option("--force", is_flag=True, help="Run every stage, even those that are up to date.")
def command(runs: tuple[str, ...], force: bool) -> None:
    """Bring all runs, or RUNS, up to date and show the results."""
    from perceptlab.base.texttables import plain, terminal_table
    from perceptlab.lab.layout import Lab
    from perceptlab.lab.pipeline.repro import reproduce
    from perceptlab.results.summary import FOOTNOTE, data_notes, precision_notes

    results = reproduce(Lab.around(), runs, force)
    if not results:
        click.echo("There are no runs yet. Try `perceptlab add FILE --target COLUMN`.")
        return
    click.echo("".join(f"\n{terminal_table(*table)}\n" for table in tables(results)))
    for note in data_notes(results) + precision_notes(results):
        click.echo(plain(note))
    click.echo(FOOTNOTE)
    click.echo("Figures are in figures/RUN/ and metrics in results/RUN/. Try `make report`.")
