"""Named arrays and a JSON description in one .npz file. Nothing is pickled."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from perceptlab.base.files import FORMAT, replacing, require_format
from perceptlab.errors import LabError

Arrays = dict[str, np.ndarray]
DAMAGE = zipfile.BadZipFile, zlib.error, ValueError, EOFError, NotImplementedError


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

    def __init__(self, path: Path, remedy: str = "Run `make FORCE=1`.") -> None:
        self.path, self.remedy = path, remedy
        if not path.is_file():
            raise LabError(f"{path} does not exist yet. Run `make`.")
        described = self._read("about")
        try:
            self.about: dict[str, Any] = json.loads(described[""].tobytes())
            require_format(self.about["format"], path)
        except KeyError, TypeError, ValueError:
            raise LabError(f"{path} was not written by perceptlab. {remedy}") from None

    def __getitem__(self, folder: str) -> Arrays:
        return self._read(f"{folder}/")

    def _read(self, prefix: str) -> Arrays:
        try:
            with self.path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
                return {k.removeprefix(prefix): stored[k] for k in stored if k.startswith(prefix)}
        except DAMAGE as error:
            raise LabError(f"{self.path} is damaged ({error}). {self.remedy}") from None
