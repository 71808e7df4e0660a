import click


@click.command()
def command() -> None:
    """Check, without training, that the results belong to the params and code."""
    from perceptlab.errors import LabError
    from perceptlab.lab.layout import Lab
    from perceptlab.lab.pipeline.lockfile import read_lock
    from perceptlab.lab.revisions import Workspace
    from perceptlab.lab.template import require_current

    workspace = Workspace(Lab.around())
    require_current(workspace.lab)
    if read_lock(workspace.lab) is None:
        raise LabError("dvc.lock is damaged, or holds a merge conflict. `make` mends it.")
    results = list(map(workspace.result, workspace.runs()))
    if stale := [
        f"{result.run} is stale: {result.problem}" for result in results if result.problem
    ]:
        raise LabError("\n  ".join(["Run `make`, and commit results/ and dvc.lock.", *stale]))
    click.echo(f"The results of all {len(results)} runs belong to these params and this code.")
