"""Check params.yaml and write a spec for every stage, before DVC deletes any old result."""

import click

from perceptlab.errors import explained
from perceptlab.lab.layout import Lab
from perceptlab.lab.pipeline.planning import write_plan


@click.command(help=__doc__)
def main() -> None:
    with explained():
        for reason in write_plan(Lab()).broken.values():
            click.echo(f"Warning: {reason} Whatever uses it will fail.", err=True)


if __name__ == "__main__":
    main()
