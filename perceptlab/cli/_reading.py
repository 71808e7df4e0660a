"""The options for reading a table, which `add` and `predict` share."""

from typing import Any

import click

OPTIONS = (
    click.option("--encoding", help="Of a text file that is not UTF-8, such as cp1252."),
    click.option("--decimal", type=click.Choice([".", ","]), help="If the file leaves it open."),
    click.option("--dates", type=click.Choice(["day_first", "month_first"]), help="Likewise."),
    click.option(
        "--header/--no-header",
        default=None,
        help="Whether the first row names the columns. If not, they are called 1, 2, ...",
    ),
    click.option("--sheet", help="Of a workbook."),
    click.option("--member", metavar="FILE", help="The table to read, of several in a zip."),
    click.option("--missing", multiple=True, metavar="TEXT", help="More text that means no value."),
)


def reading_options(command: Any) -> Any:
    for option in reversed(OPTIONS):
        command = option(command)
    return command


def settings(given: dict[str, Any]) -> dict[str, Any]:
    """The options that were used, as params.yaml would have them."""
    from perceptlab.data.readers.options import ReadOptions

    used = {k: list(v) if isinstance(v, tuple) else v for k, v in given.items() if v}
    if given.get("header") is False:
        used["header"] = False
    if "missing" in used:
        used["missing"] = [*ReadOptions().missing, *used["missing"]]
    return used
