"""Opens a text file that may be compressed, or be one of several in a zip."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO

from perceptlab.data.readers.options import PARQUET, WORKBOOKS
from perceptlab.data.readers.source import Source
from perceptlab.errors import LabError, suggest

TABLES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".test", *PARQUET, *WORKBOOKS)
NOT_DATA = re.compile(r"(?i)(^|/)(\.|__MACOSX/|readme|licen[cs]e)|/$")


@contextmanager
def open_text(source: Source) -> Iterator[tuple[IO[str], list[str]]]:
    """The text, and a note of where it came from."""
    import fsspec

    path, encoding = source.path, source.options.encoding
    encoding = "utf-8-sig" if encoding == "utf-8" else encoding
    if re.search(r"\.(tar(\.\w+)?|tgz|7z|rar)$", path.name.lower()):
        raise LabError(f"{path} is an archive of files. Unpack it, and name the table in it.")
    packing = fsspec.utils.infer_compression(path.name.lower())
    if packing == "zip":
        with zipfile.ZipFile(path) as packed:
            member = _member(packed, source)
            try:
                opened = packed.open(member)
            except RuntimeError as error:  # a password, or a method that zipfile lacks
                raise LabError(f"{path} cannot be read: {error}. Unpack it first.") from None
            with io.TextIOWrapper(opened, encoding) as file:
                yield file, [f"read {member} in {path.name}"]
        return
    local = fsspec.filesystem("file")
    with fsspec.core.OpenFile(local, str(path.resolve()), "rt", packing, encoding) as file:
        yield file, []


def _member(packed: zipfile.ZipFile, source: Source) -> str:
    named, path = source.options.member, source.path
    files = [name for name in packed.namelist() if not NOT_DATA.search(name)]
    found = [name for name in files if name.lower().endswith(TABLES)] or files
    if chosen := named or source.habits.get("member"):
        matching = [name for name in files if chosen in (name, PurePosixPath(name).name)]
        if named and not matching:
            raise LabError(f"{path} has no file {named!r} in it. {suggest(named, files)}")
        found = matching or found
    if not found:
        raise LabError(f"{path} is empty.")
    if len(found) > 1:
        raise LabError(
            f"{path} holds several tables: {', '.join(found[:30])}. Name one with `member` "
            "(--member), or unpack it."
        )
    if found[0].lower().endswith((*PARQUET, *WORKBOOKS)):
        raise LabError(f"{path} holds {found[0]}, which is not text. Unpack it first.")
    return found[0]
