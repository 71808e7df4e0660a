"""The user's data files: their fingerprints, and lending them to a copy of the lab."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from perceptlab.base.files import digest_json, visible_files, write
from perceptlab.lab.freshness import text_digest
from perceptlab.lab.layout import Lab


def input_digest(lab: Lab, name: str) -> str | None:
    """Of a file or a folder; None if it is not on this machine.

    The answer is remembered under the files' sizes and times, so asking again is quick.
    """
    path = lab.root / name
    if not path.exists():
        return None
    files = {
        str(f.relative_to(path)): f for f in (visible_files(path) if path.is_dir() else [path])
    }
    stamps = [
        (key, s.st_size, s.st_mtime_ns, s.st_ctime_ns)
        for key, f in files.items()
        for s in [f.stat()]
    ]
    memo = lab.build / "digests" / digest_json([name, stamps])
    if memo.is_file():
        return memo.read_text()
    digests = {key: text_digest(file.read_bytes()) for key, file in files.items()}
    found = digest_json(digests) if path.is_dir() else digests["."]
    with suppress(OSError):
        write(memo, found)
    return found


def borrow(lab: Lab, copy: Lab, names: Iterable[str]) -> None:
    """The user's data is rarely in git, so a copy made through git gets links to it."""
    for name in names:
        link = Path(os.path.normpath(copy.root.absolute() / name))
        if (lab.root / name).exists() and not os.path.lexists(link):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to((lab.root / name).resolve())
