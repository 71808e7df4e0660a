"""torchvision's sets, on made-up files in their formats. Every address is this test's own."""

import gzip
import hashlib
import io
import pickle
import socket
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from labs import ROOT
from torchvision import datasets

from perceptlab.contract import check_plugin
from perceptlab.datasets import vision
from perceptlab.errors import LabError

NAMES = ["MNIST", "KMNIST", "CIFAR10", "CIFAR100"]


def md5(content):
    return hashlib.md5(content).hexdigest()


def idx(array):
    return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()


def mnist_files(reader, x, y, url):
    arrays = x[:20], y[:20], x[20:], y[20:]
    files = {n: gzip.compress(idx(a)) for (n, _), a in zip(reader.resources, arrays, strict=True)}
    return files, {"mirrors": [url], "resources": [(n, md5(c)) for n, c in files.items()]}


def cifar_files(reader, x, y, url):
    key = "labels" if reader is datasets.CIFAR10 else "fine_labels"
    names = [name for name, _ in reader.train_list + reader.test_list]
    parts = [*np.split(np.arange(20), len(reader.train_list)), np.arange(20, 30)]
    members = {
        name: pickle.dumps({"data": x[rows].reshape(-1, 3072), key: y[rows].tolist()})
        for name, rows in zip(names, parts, strict=True)
    }
    meta = members[reader.meta["filename"]] = pickle.dumps({reader.meta["key"]: [*"abcdefghij"]})
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(f"{reader.base_folder}/{name}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    sums = [[name, md5(members[name])] for name in names]
    return {reader.filename: packed.getvalue()}, {
        "url": url + reader.filename,
        "tgz_md5": md5(packed.getvalue()),
        "train_list": sums[:-1],
        "test_list": sums[-1:],
        "meta": reader.meta | {"md5": md5(meta)},
    }


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Write a set into tmp_path/site, and point torchvision's addresses and sums at it."""
    monkeypatch.setenv("PERCEPTLAB_CACHE", str(tmp_path / "cache"))
    (site := tmp_path / "site").mkdir()

    def publish(name, url="file:///nowhere/"):
        reader, colour = getattr(datasets, name), name.startswith("CIFAR")
        shape = (30, 3, 32, 32) if colour else (30, 28, 28)
        x = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
        y = np.arange(30, dtype=np.uint8) % 10
        files, facts = (cifar_files if colour else mnist_files)(reader, x, y, url)
        for file, content in files.items():
            (site / file).write_bytes(content)
        for fact, value in facts.items():
            monkeypatch.setattr(reader, fact, value)
        return x, y

    return publish


def load(name, **options):
    return vision.load(vision.Options(set=name, **options))


@pytest.mark.parametrize("name", NAMES)
def test_a_folder_gives_its_pixels_and_labels(name, publish, tmp_path):
    x, y = publish(name)
    options = {"folder": str(tmp_path / "site"), "download": False}
    data = load(name, **options)
    assert np.array_equal(np.concatenate([data.train.x, data.test.x]), x)
    assert (data.train.y.tolist(), data.test.y.tolist()) == (y[:20].tolist(), y[20:].tolist())
    assert (data.train.x.dtype, len(data.classes)) == (np.uint8, 10)


def test_it_keeps_the_contract_and_is_skipped_without_a_set(publish, empty, tmp_path):
    publish("CIFAR10")
    options = {"set": "CIFAR10", "folder": str(tmp_path / "site"), "download": False}
    check_plugin("datasets", "vision", ROOT, **options)
    assert "skipped datasets/vision" in empty.cli("plugins", "check", "dataset", "vision")


@pytest.fixture
def site_url(tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.mark.parametrize("name", ["KMNIST", "CIFAR10"])
def test_downloads_are_cached_and_damage_is_mended_or_named(name, publish, site_url, tmp_path):
    x, _ = publish(name, site_url)
    load(name)
    assert np.array_equal(load(name, download=False).test.x, x[20:])
    cached = min(tmp_path.glob("cache/torchvision/**/*.gz"))
    cached.write_bytes(b"damaged")
    with pytest.raises(LabError, match=f"{cached.name}: damaged"):
        load(name, download=False)
    assert np.array_equal(load(name).test.x, x[20:])
    cached.unlink()
    (tmp_path / "site" / cached.name).write_bytes(b"damaged")
    with pytest.raises(LabError, match=r"(?s)corrupted.*Put a copy"):
        load(name)
    assert not cached.exists()


def test_a_silent_server_is_given_up(publish):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        publish("MNIST", f"http://127.0.0.1:{silent.getsockname()[1]}/")
        with pytest.raises(LabError, match="timed out"):
            load("MNIST", timeout=0.2)
    assert socket.getdefaulttimeout() is None
