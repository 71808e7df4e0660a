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
@click.option(
    "--threshold",
    metavar="P|recall=R|precision=P",
    help="For two classes: the probability from which the positive one is predicted.",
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
    threshold: str | None,
    allow_stale: bool,
    force: bool,
    **given: Any,
) -> None:
    """Print a CSV with RUN's prediction for each row or image of INPUT.

    RUN may also be a model.npz, which needs no lab.
    """
    from perceptlab.base.files import csv_text
    from perceptlab.base.texttables import plain
    from perceptlab.cli._reading import settings
    from perceptlab.lab.privacy import ignore_here, redirected_output
    from perceptlab.saved import load

    model = load(run, seed=seed, allow_stale=allow_stale)
    if in_lab := model.lab.params.is_file():
        ignore_here(model.lab, [source.absolute(), *redirected_output(model.lab)])
    read = model.read(source, keep, **settings(given))
    if only:
        found = model.predict_split(read, source, only, threshold)
    else:
        found = model.predict_read(read, threshold)
    if show:
        from perceptlab.drawing.canvas import encode
        from perceptlab.drawing.charts import seen_images

        captions = found.labels or [f"{value:.4g}" for value in found.values]  # type: ignore[union-attr]
        picture = encode(seen_images(found.source.x, captions), MARK)[1]
        write_output(show, picture, MARK, force)
        if in_lab:
            ignore_here(model.lab, [show.resolve()])
    notes = f"Using {model.description}.", *found.source.notes, *found.source.doubts
    click.echo("\n".join(map(plain, notes)), err=True)
    for rows in found.tables(model.classes):
        click.echo(csv_text(rows).encode(), nl=False)
