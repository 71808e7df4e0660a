"""Files that are written whole or not at all, with the same bytes every time."""

import csv
import hashlib
import io
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from perceptlab.errors import LabError

FORMAT = 2  # of prepared data, saved models and results; see docs/architecture.md


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Open a file that takes the place of `path` only once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def write(path: Path, content: str | bytes) -> None:
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def json_text(value: Any) -> str:
    return json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def inert(cell: object) -> object:
    """Keep a spreadsheet from running text as a formula. Signed numbers stay as they are."""
    risky = isinstance(cell, str) and re.match(r"\s*[=+\-@]|[\t\r]", cell)
    return f"'{cell}" if risky and not re.fullmatch(r"[+-]\d+(\.\d+)?", str(cell)) else cell


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([inert(cell) for cell in row] for row in rows)
    return text.getvalue()


def digest(*parts: Any) -> str:
    """A short fingerprint of bytes or contiguous arrays."""
    fingerprint = hashlib.sha256()
    for part in parts:
        fingerprint.update(part)
    return fingerprint.hexdigest()[:16]


def digest_json(value: Any) -> str:
    return digest(json.dumps(value, sort_keys=True).encode())


def require_format(found: object, where: object) -> None:
    if found not in range(1, FORMAT + 1):
        raise LabError(
            f"{where} has format {found}, and this perceptlab reads up to format {FORMAT}. "
            "Upgrade perceptlab."
        )


def user_cache() -> Path:
    """Downloads and compiled code, shared by all of one user's labs and experiments."""
    import platformdirs

    return Path(os.environ.get("PERCEPTLAB_CACHE") or platformdirs.user_cache_dir("perceptlab"))


def visible_files(folder: Path) -> list[Path]:
    """The files under a folder, without hidden ones and those that archivers leave behind."""
    found = []
    for path in sorted(folder.iterdir()):
        if not path.name.startswith((".", "__MACOSX")):
            found += visible_files(path) if path.is_dir() else [path]
    return found
