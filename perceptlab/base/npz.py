"""Named arrays and a JSON description in one .npz file. Nothing is pickled."""

import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from perceptlab.base.files import FORMAT, replacing, require_format
from perceptlab.errors import LabError

Arrays = dict[str, np.ndarray]


def write_archive(path: Path, about: Mapping[str, Any], folders: Mapping[str, Arrays]) -> None:
    """Store each array as FOLDER/NAME."""
    flat: dict[str, Any] = {
        f"{folder}/{name}": array
        for folder, arrays in folders.items()
        for name, array in arrays.items()
    }
    description = json.dumps({"format": FORMAT, **about}).encode()
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, about=np.frombuffer(description, np.uint8), **flat)


class Archive:
    """Reads a folder of arrays when asked for it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.is_file():
            raise LabError(f"{path} does not exist yet. Run `make`.")
        self.about: dict[str, Any] = json.loads(self._read("about")[""].tobytes())
        require_format(self.about.get("format"), path)

    def __getitem__(self, folder: str) -> Arrays:
        return self._read(f"{folder}/")

    def _read(self, prefix: str) -> Arrays:
        try:
            with self.path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
                if "about" not in stored:
                    raise ValueError("no description")
                return {k.removeprefix(prefix): stored[k] for k in stored if k.startswith(prefix)}
        except (zipfile.BadZipFile, ValueError, EOFError) as error:
            raise LabError(f"{self.path} is damaged ({error}). Run `make FORCE=1`.") from None
