import click


@click.command()
def command() -> None:
    """Bring this lab's pipeline files up to the installed perceptlab, keeping your edits.

    Exits with 1 while an edit conflicts with the new version. params.yaml is never changed.
    """
    from perceptlab.lab.layout import Lab
    from perceptlab.lab.pipeline.repro import taking_turns
    from perceptlab.lab.template import has_copies, require_resolved
    from perceptlab.lab.upgrading import unlisted_figures, upgrade

    lab = Lab.around()
    if not has_copies(lab):
        click.echo("Nothing to upgrade: this lab was not made by `perceptlab init`.")
        return
    figures = unlisted_figures(lab)
    with taking_turns(lab):
        done = upgrade(lab)
    if not done:
        click.echo("This lab is up to date.")
        return
    click.echo("\n".join(done))
    if figures:
        click.echo(f"You can also list these under `figures` in params.yaml: {', '.join(figures)}.")
    require_resolved(lab)
    click.echo('Next:\n  make\n  git add -A && git commit -m "Upgrade perceptlab"')
