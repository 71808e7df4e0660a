from pathlib import Path
from typing import Any

import click

from perceptlab.cli._reading import reading_options


@click.command()
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option("--target", metavar="COLUMN", help="The column to predict. Folders need none.")
@click.option("--name", help="For the data and its runs.  [the file's]")
@click.option("--test", type=click.Path(exists=True), help="A separate file of test examples.")
@click.option(
    "--task",
    type=click.Choice(["classification", "regression"]),
    help="Predict a class or a number.  [by the target]",
)
@click.option(
    "--group",
    metavar="COLUMN",
    multiple=True,
    help="Rows that share it stay in one split. Repeat it for a combination.",
)
@click.option("--no-group", is_flag=True, help="Group by no column, whatever the rows show.")
@click.option("--time", metavar="COLUMN", help="The rows latest in it are held out.")
@click.option("--no-time", is_flag=True, help="Order by no column, whatever the rows show.")
@click.option("--ignore", metavar="COLUMN", multiple=True, help="Leave a column out.")
@click.option(
    "--type",
    "types",
    nargs=2,
    multiple=True,
    metavar="COLUMN TYPE",
    help="Set a column's type: number, category, boolean or date.",
)
@click.option("--keep-case", is_flag=True, help="Tell labels and categories apart by letter case.")
@click.option("--size", type=int, help="Pixels a side for a folder's images.  [32]")
@reading_options
def command(file: Path, name: str | None, **given: Any) -> None:
    """Add your own data to params.yaml, with a linear model, a network and, for tables, trees.

    FILE is a CSV, TSV, Parquet, xlsx or NPZ file, a folder of IDX files, or a folder with a
    sub-folder of images for each class. It stays where it is, and out of git.
    """
    from perceptlab.base.texttables import plain
    from perceptlab.cli._reading import settings
    from perceptlab.lab.adding import add_data
    from perceptlab.lab.layout import Lab

    entry = settings(given | {"types": dict(given["types"])})
    if len(given["group"]) == 1:
        (entry["group"],) = given["group"]
    for key in ("group", "time"):
        if entry.pop(f"no_{key}", False):
            if key in entry:
                raise click.UsageError(f"Give --{key} or --no-{key}, not both.")
            entry[key] = False
    name, runs, notes = add_data(Lab.around(), file, name, entry)
    click.echo("\n".join(f"{name}: {plain(note)}" for note in notes))
    listed = f"{', '.join(runs[:-1])} and {runs[-1]}"
    click.echo(f"\nAdded files.{name} and the runs {listed}. Now run `make`.")
