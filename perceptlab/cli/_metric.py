"""The choice of a metric, which `compare`, `history` and `sweep` share."""

import click

from perceptlab.results.metrics import METRICS

metric_option = click.option(
    "--metric",
    type=click.Choice(list(METRICS)),
    help="[log_loss for your own table's classes, rmse for numbers, otherwise accuracy]",
)
