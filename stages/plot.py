"""Draw the figures of one run."""

import click

from perceptlab.lab.stages.plot import plot_run
from perceptlab.lab.stages.running import stage


@click.command(help=__doc__)
@click.argument("run")
def main(run: str) -> None:
    with stage("plot") as (lab, spec):
        plot_run(lab, run, spec)


if __name__ == "__main__":
    main()
