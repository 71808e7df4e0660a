"""Gets files of known content from the first place that has them, and keeps a copy."""

import gzip
import hashlib
import http.client
import io
import shutil
import subprocess
import time
import urllib.error
import urllib.request
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import click

from perceptlab.base.files import write
from perceptlab.errors import LabError

FAILURES = OSError, EOFError, ValueError, zlib.error, http.client.HTTPException


class Expected(NamedTuple):
    """A file once decompressed. Sources compress differently, so only this can be checked."""

    size: int
    sha256: str


class Source(NamedTuple):
    label: str
    read: Callable[[str, int], bytes]  # (file name, its size) -> its bytes, decompressed


def fetch(
    files: Mapping[str, Expected], store: Path, sources: Sequence[Source]
) -> dict[str, bytes]:
    """Every file's verified bytes. A damaged copy in `store` is replaced."""
    found: dict[str, bytes] = {}
    tried: dict[str, None] = {}  # a set that keeps its order
    for position, source in enumerate([folder(store, ""), folder(store), *sources]):
        for name in [name for name in files if name not in found]:
            try:
                content = source.read(name, files[name].size)
                if hashlib.sha256(content).hexdigest() != files[name].sha256:
                    raise ValueError("the content is not what it should be")
            except FAILURES as error:
                reason = "not there" if isinstance(error, FileNotFoundError) else error
                tried[f"  {source.label}: {reason}"] = None
                if isinstance(error, TimeoutError | urllib.error.URLError):
                    break  # do not wait for the same server again
                continue
            found[name] = content
            if position:
                with suppress(OSError):  # with no room for a copy, fetch again next time
                    write(store / name, content)
        if len(found) == len(files):
            return found
    missing = ", ".join(f"{name}.gz" for name in files if name not in found)
    raise LabError(
        "\n".join(["No source had the data. Tried:", *tried, f"Put {missing} in {store}."])
    )


def _gunzip(packed: bytes, size: int) -> bytes:
    return gzip.GzipFile(fileobj=io.BytesIO(packed)).read(size + 1)


def folder(path: Path, suffix: str = ".gz") -> Source:
    def read(name: str, size: int) -> bytes:
        content = (path / f"{name}{suffix}").read_bytes()
        return _gunzip(content, size) if suffix else content

    return Source(str(path / f"*{suffix}"), read)


def mirror(url: str, timeout: float) -> Source:
    """A server is given up after `timeout` seconds of silence, or 30 times that for one file."""

    def read(name: str, size: int) -> bytes:
        address = f"{url.rstrip('/')}/{name}.gz"
        click.echo(f"Downloading {address}", err=True)
        deadline, packed = time.monotonic() + 30 * timeout, bytearray()
        with urllib.request.urlopen(address, timeout=timeout) as response:
            while len(packed) < 2 * size + 1024 and (chunk := response.read1(1 << 16)):
                packed += chunk
                if time.monotonic() > deadline:
                    raise TimeoutError("too slow")
        return _gunzip(bytes(packed), size)

    return Source(url, read)


def debian_package(package: str, inside: Path, scratch: Path, timeout: float) -> Source:
    """Unpack a Debian package into `scratch`. Nothing is installed, and root is not needed."""

    @cache
    def unpack() -> str:
        if not (shutil.which("apt-get") and shutil.which("dpkg-deb")):
            return "this machine has no apt"
        click.echo(f"Unpacking Debian's package {package}", err=True)
        for name in ("lists", "cache/archives"):
            (scratch / name / "partial").mkdir(parents=True)
        apt = ["apt-get", "-qq", f"-oDir::State::Lists={scratch}/lists"]
        apt += [f"-oDir::Cache={scratch}/cache", f"-oAcquire::http::Timeout={timeout:.0f}"]
        try:
            run([*apt, "update"], check=False)  # one dead repository need not stop the download
            run([*apt, "download", package])
            run(["dpkg-deb", "-x", *map(str, scratch.glob("*.deb")), "unpacked"])
        except subprocess.SubprocessError as error:
            return str(getattr(error, "stderr", None) or error).strip()
        return ""

    def run(command: list[str], check: bool = True) -> None:
        subprocess.run(
            command, cwd=scratch, check=check, capture_output=True, text=True, timeout=30 * timeout
        )

    def read(name: str, size: int) -> bytes:
        if problem := unpack():
            raise OSError(problem)
        return folder(scratch / "unpacked" / inside.relative_to("/")).read(name, size)

    return Source(f"apt-get download {package}", read)
