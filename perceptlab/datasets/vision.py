"""One of torchvision's classification sets: MNIST, KMNIST, CIFAR-10 or CIFAR-100.

Only the published archives are kept. Each load checks their sums and unpacks them afresh, because
torchvision does not check MNIST once it is unpacked. CIFAR's batches are pickles, so nothing that
fails its sum is ever opened.
"""

import shutil
import socket
import tempfile
from pathlib import Path
from typing import Any, Literal, NamedTuple

import click
import numpy as np
from torchvision import datasets
from torchvision.datasets.utils import check_integrity, download_url, extract_archive

from perceptlab.base.files import replacing, user_cache
from perceptlab.data.dataset import Dataset, Split
from perceptlab.data.fetching import FAILURES
from perceptlab.errors import LabError
from perceptlab.options import PluginOptions, option


class Options(PluginOptions):
    set: Literal["MNIST", "KMNIST", "CIFAR10", "CIFAR100"] = option(..., "Which set.")
    folder: str | None = option(
        None, "A folder with the published .gz archives, or a `root` that torchvision filled."
    )
    download: bool = option(True, "Download what is neither there nor in the per-user cache.")
    timeout: float = option(10.0, "Seconds of silence before a server is given up.", gt=0)


class Published(NamedTuple):
    path: Path  # where torchvision keeps it, from its root
    md5: str
    urls: list[str]


def load(options: Options) -> Dataset:
    reader = getattr(datasets, options.set)
    with tempfile.TemporaryDirectory() as root:
        for archive in _archives(reader):
            (folder := root / archive.path.parent).mkdir(parents=True, exist_ok=True)
            extract_archive(_find(archive, options), folder)
        train, test = reader(root, train=True), reader(root, train=False)
    return Dataset(_split(train), _split(test), list(train.classes))


def _split(part: Any) -> Split:
    x = np.asarray(part.data)  # colour images are [examples, height, width, channels]
    return Split(x if x.ndim == 3 else x.transpose(0, 3, 1, 2).copy(), np.asarray(part.targets))


def _archives(reader: Any) -> list[Published]:
    if issubclass(reader, datasets.CIFAR10):
        return [Published(Path(reader.filename), reader.tgz_md5, [reader.url])]
    return [
        Published(Path(reader.__name__, "raw", name), md5, [url + name for url in reader.mirrors])
        for name, md5 in reader.resources
    ]


def _find(archive: Published, options: Options) -> Path:
    """An intact copy. A damaged one in the cache is replaced."""
    cached = user_cache() / "torchvision" / archive.path
    places, tried = [cached], []
    if options.folder:
        places += [Path(options.folder).expanduser() / p for p in (archive.path.name, archive.path)]
    for place in dict.fromkeys(places):
        if check_integrity(place, archive.md5):
            return place
        tried.append(f"  {place}: {'damaged' if place.exists() else 'not there'}")
    for url in archive.urls if options.download else ():
        try:
            _download(url, archive.md5, cached, options.timeout)
            return cached
        except (*FAILURES, RuntimeError) as error:  # the last is torchvision's for a wrong sum
            tried.append(f"  {url}: {error}")
    fix = f"Put a copy of {archive.urls[0]} in {cached.parent}, or name its `folder`."
    raise LabError("\n".join([f"No source had {options.set}. Tried:", *tried, fix]))


def _download(url: str, md5: str, target: Path, timeout: float) -> None:
    click.echo(f"Downloading {url}", err=True)
    usual = socket.getdefaulttimeout()
    socket.setdefaulttimeout(timeout)  # torchvision sets none, and would wait for ever
    try:
        with tempfile.TemporaryDirectory() as scratch:
            download_url(url, scratch, target.name, md5)
            with Path(scratch, target.name).open("rb") as whole, replacing(target) as file:
                shutil.copyfileobj(whole, file)
    finally:
        socket.setdefaulttimeout(usual)
