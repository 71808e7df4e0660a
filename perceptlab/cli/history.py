from pathlib import Path

import click

from perceptlab.cli._metric import metric_option
from perceptlab.cli._output import FILE, force_option, write_output

MARK = "perceptlab history"


@click.command()
@click.argument("run", required=False)
@click.option("-n", "--last", default=20, type=click.IntRange(1), help="How many commits.")
@click.option("--chart", type=FILE, help="[history.png]")
@metric_option
@force_option
def command(
    run: str | None, last: int, chart: Path | None, metric: str | None, force: bool
) -> None:
    """Show RUN across the last commits, as a table and a chart.

    Without RUN, it shows the one whose results changed most recently.
    """
    from perceptlab.base.texttables import plain, terminal_table
    from perceptlab.lab.git import Git
    from perceptlab.lab.history import latest_changed_run, run_history
    from perceptlab.lab.layout import Lab

    lab = Lab.around()
    run = run or latest_changed_run(lab)
    history = run_history(lab, run, last, metric)
    entries = history.entries
    click.echo(f"{run}\n\n{terminal_table(history.header, list(map(history.row, entries)))}\n")
    if len(entries) < last and Git(lab).is_shallow:
        click.echo("This clone is shallow: `git fetch --unshallow` gets the earlier commits.")

    from perceptlab.drawing.canvas import encode
    from perceptlab.drawing.charts import seeds_chart

    rows = [
        (plain(f"{e.commit.id[:7]} {e.commit.subject[:36]}"), history.scores(e)) for e in entries
    ]
    title, marked = f"{run}, oldest commit first", [True] * len(rows)
    figure = seeds_chart(title, history.split, history.metric, rows, marked)
    chart = chart or lab.history_chart
    write_output(chart, encode(figure, MARK)[1], MARK, force)
    click.echo(f"The chart is in {chart}.")
