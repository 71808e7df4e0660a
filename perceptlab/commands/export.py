from pathlib import Path

import click


@click.command()
@click.argument("run")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="[RUN.onnx]")
@click.option("--seed", type=int, help="Whose model to export.  [the run's first]")
@click.option("--allow-stale", is_flag=True, help="Export a model even if its run has changed.")
def command(run: str, output: Path | None, seed: int | None, allow_stale: bool) -> None:
    """Write RUN's model as ONNX, with its preprocessing and class names inside."""
    from perceptlab.saved import load
    from perceptlab.storage import write

    model = load(run, seed=seed, allow_stale=allow_stale)

    from perceptlab.exporting import describe_input, export_onnx

    output = output or Path(f"{run}.onnx")
    write(output, export_onnx(model))
    click.echo(f"Wrote {output}: {run}, seed {model.seed}.\n{describe_input(model)}")
