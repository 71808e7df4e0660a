"""The `perceptlab` command."""

import importlib
from typing import Any

import click

from perceptlab.base.startup import start
from perceptlab.errors import explained

COMMANDS = (
    *("repro", "check", "compare", "history", "verify", "report"),
    *("add", "predict", "export", "sweep", "plugins", "init", "upgrade", "clean"),
)


class Commands(click.Group):
    """Loads a command's file when it is asked for. Each file imports its work only when run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        return importlib.import_module(f"perceptlab.cli.{cmd_name}").command

    def invoke(self, ctx: click.Context) -> Any:
        start()
        with explained():
            return super().invoke(ctx)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="perceptlab")
def main() -> None:
    """A reproducible lab, from the perceptron to the multilayer perceptron."""
