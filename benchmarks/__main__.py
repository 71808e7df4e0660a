"""`make bench`, or `make bench ONLY="recipe fast"`. Prints Markdown tables."""

import click
from threadpoolctl import threadpool_info

from benchmarks.breadth import breadth, sizes
from benchmarks.calibration import calibration
from benchmarks.sweeps import sweeps
from benchmarks.tables import company, tables, tuning
from benchmarks.training import fast, pipeline, recipe, rosenblatt, shapes
from perceptlab.base.workers import cores

PARTS = {
    part.__name__: part
    for part in (
        *(recipe, fast, rosenblatt, shapes, pipeline, sweeps),
        *(tuning, tables, company, calibration, sizes, breadth),
    )
}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(parts: tuple[str, ...]) -> None:
    kernels = {pool["architecture"] for pool in threadpool_info() if "architecture" in pool}
    click.echo(f"{cores()} cores; OpenBLAS kernels: {', '.join(kernels)}")
    for name in parts or PARTS:
        PARTS[name]()


main()
