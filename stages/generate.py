"""Generate or fetch one entry of `datasets`."""

import click

from perceptlab.data.generating import generate_dataset
from perceptlab.pipeline.stage import stage


@click.command(help=__doc__)
@click.argument("name")
def main(name: str) -> None:
    with stage("data", name) as (lab, spec):
        generate_dataset(lab, name, spec)


if __name__ == "__main__":
    main()
