from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from perceptlab.results.result import Result


@click.command()
@click.argument("runs", nargs=-1)
@click.option("--force", is_flag=True, help="Run every stage, even those that are up to date.")
def command(runs: tuple[str, ...], force: bool) -> None:
    """Bring all runs, or RUNS, up to date and show the results."""
    from perceptlab.lab.layout import Lab
    from perceptlab.lab.pipeline.repro import Unfinished, reproduce

    try:
        results = reproduce(Lab.around(), runs, force)
    except Unfinished as error:
        if error.results:
            _show(error.results)
        raise
    if results:
        _show(results)
    else:
        click.echo("There are no runs yet. Try `perceptlab add FILE --target COLUMN`.")


def _show(results: list[Result]) -> None:
    from perceptlab.base.texttables import plain, terminal_table
    from perceptlab.results.ranking import rankings
    from perceptlab.results.summary import FOOTNOTE, data_notes, precision_notes, tables

    click.echo("".join(f"\n{terminal_table(*table)}\n" for table in tables(results)))
    for note in data_notes(results) + precision_notes(results):
        click.echo(plain(note))
    click.echo(FOOTNOTE)
    click.echo("Figures are in figures/RUN/ and metrics in results/RUN/. Try `make report`.")
    for ranking in rankings(results):
        parts = ranking.title, terminal_table(*ranking.table), ranking.footnote, ranking.advice
        click.echo("\n" + "\n\n".join(filter(None, parts)))
