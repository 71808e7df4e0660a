import click


@click.command()
def command() -> None:
    """Delete what removed or renamed runs left behind, and nothing else."""
    from perceptlab.lab.layout import Lab
    from perceptlab.lab.pipeline.cleaning import clean
    from perceptlab.lab.pipeline.repro import taking_turns

    lab = Lab.around()
    with taking_turns(lab):
        removed = clean(lab)
    click.echo(
        "\n".join(f"Removed {f.relative_to(lab.root)}" for f in removed) or "Nothing to remove."
    )
