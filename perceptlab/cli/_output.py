"""For commands that write where the user says. They replace only their own earlier output."""

from pathlib import Path

import click

from perceptlab.base.files import write
from perceptlab.errors import LabError

FILE = click.Path(dir_okay=False, path_type=Path)
HEAD = 4096  # bytes, in which each kind of output has its mark

force_option = click.option("--force", is_flag=True, help="Overwrite any file of that name.")


def require_ours(path: Path, mark: str | tuple[str, ...], force: bool, start: bytes = b"") -> None:
    if path.exists() and not force:
        with path.open("rb") as file:
            head = file.read(HEAD) if path.is_file() else b"a device"
        marks = [mark] if isinstance(mark, str) else mark
        if head and not (head.startswith(start) and any(m.encode() in head for m in marks)):
            raise LabError(
                f"{path} exists, and is not this command's earlier output. Nothing was written. "
                "Choose another name, or overwrite it with --force."
            )


def write_output(path: Path, content: bytes, mark: str | tuple[str, ...], force: bool) -> None:
    require_ours(path, mark, force, content[:1])
    write(path, content)
