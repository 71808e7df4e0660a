from pathlib import Path
from typing import Any

import click

from perceptlab.cli._output import FILE, force_option, write_output
from perceptlab.cli._reading import reading_options

MARK = "perceptlab predict"


@click.command()
@click.argument("run")
@click.argument("source", metavar="INPUT", type=click.Path(exists=True, path_type=Path))
@click.option("--seed", type=int, help="Whose model to use.  [the run's first]")
@click.option("--keep", metavar="COLUMN", multiple=True, help="Copy a column into the output.")
@click.option(
    "--only",
    type=click.Choice(["train", "validation", "test"]),
    help="For the run's own data file: just that split's rows.",
)
@click.option(
    "--show",
    type=FILE,
    help="Save a PNG of the images as the model saw them.",
)
@click.option("--allow-stale", is_flag=True, help="Use a model even if its run has changed.")
@force_option
@reading_options
def command(
    run: str,
    source: Path,
    seed: int | None,
    keep: tuple[str, ...],
    only: str | None,
    show: Path | None,
    allow_stale: bool,
    force: bool,
    **given: Any,
) -> None:
    """Print a CSV with RUN's prediction for each row or image of INPUT."""
    from perceptlab.base.files import csv_text
    from perceptlab.base.texttables import plain
    from perceptlab.cli._reading import settings
    from perceptlab.data.readers.unlabelled import read_unlabelled
    from perceptlab.lab.privacy import ignore_here, redirected_output
    from perceptlab.saved import load

    model = load(run, seed=seed, allow_stale=allow_stale)
    ignore_here(model.lab, [source.absolute(), *redirected_output(model.lab)])
    read = read_unlabelled(source, model.about, keep, **settings(given))
    found = model.predict_read(read.take(model.rows_of(only, source)) if only else read)
    if show:
        from perceptlab.drawing.canvas import encode
        from perceptlab.drawing.charts import seen_images

        picture = encode(seen_images(found.source.x, found.labels), MARK)[1]
        write_output(show, picture, MARK, force)
        ignore_here(model.lab, [show.resolve()])
    used = (
        f"Using {run}, seed {model.seed}, which scored {model.test_accuracy:.2%} on its test set."
    )
    click.echo("\n".join([used, *map(plain, read.notes)]), err=True)
    for rows in found.tables(model.classes):
        click.echo(csv_text(rows).encode(), nl=False)
