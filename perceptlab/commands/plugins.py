from pathlib import Path

import click

from perceptlab import registry
from perceptlab.errors import LabError
from perceptlab.layout import Lab


class Kind(click.Choice[str]):
    """Takes `model` as well as `models`."""

    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        return str(choice).removesuffix("s") + "s"


KIND = Kind(list(registry.KINDS))


def _lab() -> Lab:
    """Plugins can be listed and checked outside a lab too."""
    try:
        return Lab.around()
    except LabError:
        return Lab(Path.cwd())


@click.group(invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """List the plugins; write and check your own."""
    if not context.invoked_subcommand:
        from perceptlab.catalogue import listing

        click.echo(listing(_lab()))


@command.command()
@click.argument("kind", type=KIND)
@click.argument("name")
def show(kind: str, name: str) -> None:
    """Explain every option of one plugin."""
    from perceptlab.catalogue import option_rows
    from perceptlab.texttables import terminal_table

    lab = _lab()
    plugin = registry.find(lab, kind, name)
    rows = option_rows(registry.declared_options(lab, plugin))
    click.echo(f"{plugin.path(lab)}\n{registry.summary(lab, plugin)}\n")
    click.echo(
        terminal_table(("key", "default", "allowed", "meaning"), rows) if rows else "No options."
    )


@command.command()
@click.argument("kind", type=KIND)
@click.argument("name")
def new(kind: str, name: str) -> None:
    """Write a small working plugin into plugins/KIND/NAME.py."""
    from perceptlab.catalogue import new_plugin

    click.echo(new_plugin(Lab.around(), kind, name))


@command.command()
@click.argument("kind", type=KIND, required=False)
@click.argument("name", required=False)
@click.option("--all", "everything", is_flag=True, help="Check the built-in plugins too.")
def check(kind: str | None, name: str | None, everything: bool) -> None:
    """Run the contract tests on your own and installed plugins, or on one."""
    from perceptlab.contract import check_plugin

    lab, failed = _lab(), False
    plugins = [p for k in registry.KINDS if kind in (k, None) for p in registry.available(lab, k)]
    plugins = [plugin for plugin in plugins if everything or plugin.origin != "built-in"]
    if kind and name:
        plugins = [registry.find(lab, kind, name)]
    if not plugins:
        click.echo("There are only built-in plugins here. --all checks those.")
    for plugin in plugins:
        try:
            check_plugin(plugin.kind, plugin.name, lab.root)
            click.echo(f"ok      {plugin.kind}/{plugin.name}")
        except LabError as error:
            failed = True
            click.echo(f"FAILED  {plugin.kind}/{plugin.name}: {error.message}")
    raise SystemExit(failed)


@command.command()
def reference() -> None:
    """Print every built-in option as Markdown."""
    from perceptlab import catalogue

    click.echo(catalogue.reference(_lab()))
