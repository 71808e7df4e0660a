import click

from perceptlab.cli._metric import metric_option


def _seeds(context: click.Context, option: click.Parameter, text: str | None) -> list[int] | None:
    try:
        return [int(seed) for seed in text.split(",")] if text else None
    except ValueError:
        raise click.BadParameter("write whole numbers, such as 0,1,2") from None


@click.command()
@click.argument("run")
@click.option(
    "--set",
    "sets",
    multiple=True,
    required=True,
    metavar="KEY=A,B",
    help="Choices, or a range as KEY=LOW..HIGH.",
)
@click.option("--seeds", callback=_seeds, metavar="0,1,2", help="[the run's]")
@click.option(
    "--trials", type=click.IntRange(1, 10_000), help="Search with Optuna.  [20 for ranges]"
)
@metric_option
@click.option("--scheduler", metavar="ADDRESS", help="Train on this Dask cluster.")
@click.option("--apply", is_flag=True, help="Write the best settings, if clearly better.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of the table.")
def command(
    run: str,
    sets: tuple[str, ...],
    seeds: list[int] | None,
    trials: int | None,
    metric: str | None,
    scheduler: str | None,
    apply: bool,
    as_json: bool,
) -> None:
    """Try settings of RUN and rank them on validation data. An interrupted sweep resumes."""
    from perceptlab.lab.layout import Lab
    from perceptlab.sweep import ranking
    from perceptlab.sweep.search import Sweep
    from perceptlab.sweep.space import parse_space

    lab = Lab.around()
    sweep = Sweep(lab, run, parse_space(sets), seeds, metric)
    sweep.explore(trials, scheduler, with_present=apply)
    rows = ranking.rank(sweep)
    summary = ranking.save(sweep, rows)
    click.echo(summary if as_json else ranking.table(rows, sweep.metric))
    reused = f" {sweep.reused} trainings were done before." if sweep.reused else ""
    held = max(
        (trial.evidence.rows for trial in sweep.trials.values() if trial.evidence), default=0
    )
    click.echo(
        f"\nRanked by {sweep.metric.label} on {held:,} validation examples.{reused}\n"
        "Standings allow for judging many settings at once; each interval stands alone.\n"
        f"The plot and the JSON are in {lab.sweep(run)}.",
        err=True,
    )
    if apply and (written := ranking.apply_best(sweep, rows)):
        click.echo(f"Wrote {ranking.label(written)} into runs.{run}. Now run `make`.", err=True)
    elif apply:
        click.echo(
            "No setting is clearly better than the present one. Nothing was changed.", err=True
        )
