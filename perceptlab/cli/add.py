from pathlib import Path
from typing import Any

import click

from perceptlab.cli._reading import reading_options


@click.command()
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@click.option("--target", metavar="COLUMN", help="The column to predict. Folders need none.")
@click.option("--name", help="For the data and its runs.  [the file's]")
@click.option("--test", type=click.Path(exists=True), help="A separate file of test examples.")
@click.option("--group", metavar="COLUMN", help="Rows that share it stay in one split.")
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
    """Add your own data to params.yaml, with a linear baseline and an MLP.

    FILE is a CSV, TSV, Parquet, xlsx or NPZ file, a folder of IDX files, or a folder with a
    sub-folder of images for each class. It stays where it is, and out of git.
    """
    from perceptlab.base.texttables import plain
    from perceptlab.cli._reading import settings
    from perceptlab.lab.adding import add_data
    from perceptlab.lab.layout import Lab

    name, notes = add_data(
        Lab.around(), file, name, settings(given | {"types": dict(given["types"])})
    )
    click.echo("\n".join(f"{name}: {plain(note)}" for note in notes))
    click.echo(f"\nAdded files.{name} and the runs {name} and {name}_linear. Now run `make`.")
