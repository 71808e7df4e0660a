from pathlib import Path

import click

from perceptlab.errors import LabError
from perceptlab.kit import finding, reading
from perceptlab.lab.layout import Lab


class Kind(click.Choice[str]):
    """Takes `model` as well as `models`."""

    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        return {finding.singular(kind): kind for kind in finding.KINDS}.get(
            str(choice), str(choice)
        )


KIND = Kind(list(finding.KINDS))


def _root() -> Path:
    """Plugins can be listed and checked outside a lab too."""
    try:
        return Lab.around().root
    except LabError:
        return Path.cwd()


def _required_options(root: Path, plugin: finding.Plugin) -> list[str]:
    """A data set that has to be told what to fetch is checked by `check_plugin`, with options."""
    declared = reading.declared_options(root, plugin) if plugin.kind == "datasets" else None
    fields = declared.model_fields if declared else {}
    return [f"`{key}`" for key, field in fields.items() if field.is_required()]


@click.group(invoke_without_command=True)
@click.pass_context
def command(context: click.Context) -> None:
    """List the plugins; write and check your own."""
    if not context.invoked_subcommand:
        from perceptlab.kit.listing import listing

        click.echo(listing(_root()))


@command.command()
@click.argument("kind", type=KIND)
@click.argument("name")
def show(kind: str, name: str) -> None:
    """Explain every option of one plugin."""
    from perceptlab.base.texttables import terminal_table
    from perceptlab.kit.listing import option_rows

    root = _root()
    plugin = finding.find(root, kind, name)
    rows = option_rows(reading.declared_options(root, plugin))
    click.echo(f"{plugin.path(root)}\n{reading.summary(root, plugin)}\n")
    click.echo(
        terminal_table(("key", "default", "allowed", "meaning"), rows) if rows else "No options."
    )


@command.command()
@click.argument("kind", type=KIND)
@click.argument("name")
def new(kind: str, name: str) -> None:
    """Write a small working plugin into plugins/KIND/NAME.py."""
    from perceptlab.kit.starting import new_plugin

    click.echo(new_plugin(Lab.around().root, kind, name))


@command.command()
@click.argument("kind", type=KIND, required=False)
@click.argument("name", required=False)
@click.option("--all", "everything", is_flag=True, help="Check the built-in plugins too.")
def check(kind: str | None, name: str | None, everything: bool) -> None:
    """Run the contract tests on your own and installed plugins, or on one."""
    from perceptlab.contract import check_plugin

    root, failed = _root(), False
    plugins = [p for k in finding.KINDS if kind in (k, None) for p in finding.available(root, k)]
    plugins = [plugin for plugin in plugins if everything or plugin.origin != "built-in"]
    if kind and name:
        plugins = [finding.find(root, kind, name)]
    if not plugins:
        click.echo("There are only built-in plugins here. --all checks those.")
    for plugin in plugins:
        try:
            if needed := _required_options(root, plugin):
                click.echo(f"skipped {plugin.kind}/{plugin.name}: it needs {', '.join(needed)}")
                continue
            check_plugin(plugin.kind, plugin.name, root)
            click.echo(f"ok      {plugin.kind}/{plugin.name}")
        except LabError as error:
            failed = True
            click.echo(f"FAILED  {plugin.kind}/{plugin.name}: {error.message}")
    raise SystemExit(failed)


@command.command()
def reference() -> None:
    """Print every built-in option as Markdown."""
    from perceptlab.kit import listing

    click.echo(listing.reference(_root()))
