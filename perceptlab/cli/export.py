from pathlib import Path

import click

from perceptlab.cli._output import FILE, force_option, write_output


@click.command()
@click.argument("run")
@click.option("-o", "--output", type=FILE, help="[RUN.onnx]")
@click.option("--seed", type=int, help="Whose model to export.  [the run's first]")
@click.option("--allow-stale", is_flag=True, help="Export a model even if its run has changed.")
@force_option
def command(
    run: str, output: Path | None, seed: int | None, allow_stale: bool, force: bool
) -> None:
    """Write RUN's model as ONNX, with its preprocessing and class names inside."""
    from perceptlab.saved import load

    model = load(run, seed=seed, allow_stale=allow_stale)

    from perceptlab.exporting import describe_input, export_onnx

    output = output or Path(f"{run}.onnx")
    write_output(output, export_onnx(model), "`input` is float32 [rows", force)
    click.echo(f"Wrote {output}: {run}, seed {model.seed}.\n{describe_input(model)}")
