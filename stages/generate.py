"""Generate or fetch one entry of `datasets`."""

import click

from perceptlab.lab.stages.generate import generate_dataset
from perceptlab.lab.stages.running import stage


@click.command(help=__doc__)
@click.argument("name")
def main(name: str) -> None:
    with stage("data", name) as (lab, spec):
        generate_dataset(lab, name, spec)


if __name__ == "__main__":
    main()
