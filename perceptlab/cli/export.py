from pathlib import Path

import click

from perceptlab.cli._output import FILE, force_option, require_ours, write_output


@click.command()
@click.argument("run")
@click.option("-o", "--output", type=FILE, help="[RUN.onnx]")
@click.option(
    "--inputs",
    type=click.Choice(["columns", "matrix"]),
    help="For a table: an input for each column, or one encoded matrix.  "
    "[columns for table_net, else matrix]",
)
@click.option("--seed", type=int, help="Whose model to export.  [the run's first]")
@click.option("--allow-stale", is_flag=True, help="Export a model even if its run has changed.")
@force_option
def command(
    run: str,
    output: Path | None,
    inputs: str | None,
    seed: int | None,
    allow_stale: bool,
    force: bool,
) -> None:
    """Write RUN's model as ONNX, with its preprocessing and class names inside.

    RUN may also be a model.npz, which needs no lab.
    """
    from perceptlab.base.texttables import plain
    from perceptlab.saved import load

    model = load(run, seed=seed, allow_stale=allow_stale)

    from perceptlab.exporting import MARKS, export_onnx

    output = output or Path(f"{Path(run).stem}.onnx")
    require_ours(output, MARKS, force)  # before the slow part
    export = export_onnx(model, inputs)
    write_output(output, export.content, MARKS, force)
    lines = [f"Wrote {output}: {run}, seed {model.seed}.", *export.description.split("\n")]
    click.echo("\n".join(map(plain, lines)))
