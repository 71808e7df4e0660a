import shlex
from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--empty", is_flag=True, help="Start without the lessons.")
def command(folder: Path, empty: bool) -> None:
    """Start a new lab in DIR, with git, DVC, a Makefile, stages and params of its own."""
    from perceptlab.lab.starting import start_lab

    start_lab(folder, empty)
    first = "perceptlab add FILE --target COLUMN\n  " * empty
    click.echo(
        f"The lab is ready. Next:\n  cd {shlex.quote(str(folder))}\n  {first}make\n"
        '  git add -A && git commit -m "First results"'
    )
