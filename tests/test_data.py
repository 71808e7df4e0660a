"""Fetching, the IDX format and splitting."""

import gzip
import hashlib
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from perceptlab.base.files import user_cache
from perceptlab.data import fetching
from perceptlab.data.dataset import Dataset, Split
from perceptlab.data.idx import TYPES, parse_idx
from perceptlab.data.splitting import held_share
from perceptlab.datasets import fashion_mnist
from perceptlab.errors import LabError

CONTENT = np.random.default_rng(0).bytes(50_000)
FILES = {"sample": fetching.Expected(len(CONTENT), hashlib.sha256(CONTENT).hexdigest())}


@pytest.fixture
def server():
    """A loopback server whose first path segment says how to misbehave."""
    over = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            mode = self.path.split("/")[1]
            if mode == "absent":
                return self.send_error(404)
            body = gzip.compress(CONTENT[::-1] if mode == "wrong" else CONTENT)
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body if mode in ("good", "wrong") else body[:20_000])
            if mode == "stalled":
                over.wait(60)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        over.set()
        httpd.shutdown()


@pytest.mark.parametrize("fault", ["truncated", "stalled", "wrong", "absent"])
def test_a_bad_download_leaves_nothing_and_the_next_mirror_is_tried(fault, server, tmp_path):
    bad, good = fetching.mirror(f"{server}/{fault}", 0.5), fetching.mirror(f"{server}/good", 20)
    with pytest.raises(LabError) as refusal:
        fetching.fetch(FILES, tmp_path, [bad])
    assert f"{server}/{fault}" in refusal.value.message
    assert f"Put sample.gz in {tmp_path}" in refusal.value.message
    assert not list(tmp_path.iterdir())
    assert fetching.fetch(FILES, tmp_path, [bad, good]) == {"sample": CONTENT}
    assert fetching.fetch(FILES, tmp_path, []) == {"sample": CONTENT}


def test_a_damaged_cache_is_repaired(server, tmp_path):
    (tmp_path / "sample").write_bytes(b"x" + CONTENT[1:])
    fetching.fetch(FILES, tmp_path, [fetching.mirror(f"{server}/good", 20)])
    assert (tmp_path / "sample").read_bytes() == CONTENT


def test_the_arrays_equal_torchvisions(fashion, tmp_path):
    from torchvision.datasets import FashionMNIST

    shutil.copytree(user_cache() / "fashion-mnist", tmp_path / "FashionMNIST" / "raw")
    for train, split in ((True, fashion.train), (False, fashion.test)):
        theirs = FashionMNIST(tmp_path, train=train)
        np.testing.assert_array_equal(split.x, theirs.data)
        np.testing.assert_array_equal(split.y, theirs.targets)
    assert fashion.classes == theirs.classes


def test_a_named_folder_is_used(fashion, tmp_path, monkeypatch):
    options = fashion_mnist.Options(
        folder=str(user_cache() / "fashion-mnist"), mirrors=[], apt=False
    )
    monkeypatch.setenv("PERCEPTLAB_CACHE", str(tmp_path))
    monkeypatch.setattr(fashion_mnist, "DEBIAN_FOLDER", tmp_path / "none")
    np.testing.assert_array_equal(fashion_mnist.load(options).test.x, fashion.test.x)


@pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="needs Debian's tools")
def test_a_package_is_unpacked_without_being_installed(tmp_path, monkeypatch):
    import os
    import subprocess

    for name, content in {
        "package/DEBIAN/control": b"Package: sample\nVersion: 1\nArchitecture: all\n",
        "package/usr/share/sample/sample.gz": gzip.compress(CONTENT),
        "bin/apt-get": b'#!/bin/sh\ncase "$*" in *download*) cp ../package.deb .;; esac',
    }.items():
        (tmp_path / name).parent.mkdir(0o755, parents=True)
        (tmp_path / name).write_bytes(content)
    subprocess.run(["dpkg-deb", "--build", tmp_path / "package"], check=True, capture_output=True)
    (tmp_path / "bin/apt-get").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    inside = type(tmp_path)("/usr/share/sample")
    source = fetching.debian_package("sample", inside, tmp_path / "scratch", 5)
    assert fetching.fetch(FILES, tmp_path / "cache", [source]) == {"sample": CONTENT}


@given(st.sampled_from(sorted(TYPES)), st.data())
def test_idx_gives_back_any_array_and_refuses_any_cut(code, data):
    array = data.draw(arrays.arrays(TYPES[code], arrays.array_shapes(max_dims=4, max_side=4)))
    content = (
        bytes([0, 0, code, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()
    )
    np.testing.assert_array_equal(parse_idx(content, "file"), array)
    with pytest.raises(LabError, match="file"):
        parse_idx(content[: data.draw(st.integers(0, len(content) - 1))], "file")


@given(st.binary(max_size=24))
def test_idx_refuses_noise_or_accounts_for_every_byte(noise):
    content = b"\0\0\x08" + noise
    try:
        array = parse_idx(content, "file")
    except LabError:
        return
    assert 4 + 4 * array.ndim + array.size == len(content)


@given(
    st.lists(st.integers(3, 200), min_size=2, max_size=6), st.integers(0, 99), st.floats(0.05, 0.4)
)
def test_a_validation_share_is_stratified_and_fixed_by_its_seed(sizes, seed, share):
    y = np.repeat(np.arange(len(sizes)), sizes)
    held = held_share(y, share, seed)
    np.testing.assert_array_equal(held, held_share(y, share, seed))
    for label, size in enumerate(sizes):
        assert 1 <= held[y == label].sum() < size
        assert abs(held[y == label].sum() - share * size) <= 1


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ([[0.0], [np.nan]], [0, 1], "NaN"),
        ([[0], [1]], [0, 2], "below 2"),
        ([[0], [1]], [0], "one label"),
    ],
)
def test_a_plugins_faulty_data_is_refused(x, y, message):
    with pytest.raises(LabError, match=message):
        Dataset(Split(x, y), Split(x, y), ["a", "b"]).check("plugin.py")
