"""Train every seed of one run."""

import click

from perceptlab.lab.stages.running import stage
from perceptlab.lab.stages.train import train_run


@click.command(help=__doc__)
@click.argument("run")
def main(run: str) -> None:
    with stage("train", run) as (lab, spec):
        train_run(lab, run, spec)


if __name__ == "__main__":
    main()
