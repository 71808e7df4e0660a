"""Read, type and split one entry of `files`."""

import click

from perceptlab.lab.stages.read import read_own_data
from perceptlab.lab.stages.running import stage


@click.command(help=__doc__)
@click.argument("name")
def main(name: str) -> None:
    with stage("data", name) as (lab, spec):
        read_own_data(lab, name, spec)


if __name__ == "__main__":
    main()
