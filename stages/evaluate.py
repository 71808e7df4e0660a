"""Turn one run's predictions into metrics."""

import click

from perceptlab.lab.stages.evaluate import evaluate_run
from perceptlab.lab.stages.running import stage


@click.command(help=__doc__)
@click.argument("run")
def main(run: str) -> None:
    with stage("evaluate") as (lab, spec):
        evaluate_run(lab, run, spec)


if __name__ == "__main__":
    main()
