"""Fashion-MNIST: 70,000 grey 28x28 pictures of clothes in ten classes.

By Han Xiao, Kashif Rasul and Roland Vollgraf of Zalando Research, under the MIT licence.
"""

import os
import tempfile
from pathlib import Path

from perceptlab.base.files import user_cache
from perceptlab.data import fetching
from perceptlab.data.dataset import Dataset, Split
from perceptlab.data.fetching import Expected
from perceptlab.data.idx import parse_idx
from perceptlab.options import PluginOptions, option

CLASSES = [
    *("T-shirt/top", "Trouser", "Pullover", "Dress", "Coat"),
    *("Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"),
]
FILES = {
    "train-images-idx3-ubyte": Expected(
        47040016, "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888"
    ),
    "train-labels-idx1-ubyte": Expected(
        60008, "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9"
    ),
    "t10k-images-idx3-ubyte": Expected(
        7840016, "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b"
    ),
    "t10k-labels-idx1-ubyte": Expected(
        10008, "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34"
    ),
}
DEBIAN_FOLDER = Path("/usr/share/datasets/fashion-mnist")


class Options(PluginOptions):
    folder: str | None = option(
        None, "A folder with the four IDX files, plain or .gz; or set FASHION_MNIST_DIR."
    )
    mirrors: list[str] = option(
        [
            "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com",
            "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion",
        ],
        "Where to download from, in order.",
    )
    timeout: float = option(10.0, "Seconds of silence before a server is given up.", gt=0)
    apt: bool = option(True, "As a last resort, download and unpack Debian's package.")


def load(options: Options) -> Dataset:
    named = filter(None, (options.folder, os.environ.get("FASHION_MNIST_DIR")))
    sources = [fetching.folder(Path(f).expanduser(), end) for f in named for end in ("", ".gz")]
    sources.append(fetching.folder(DEBIAN_FOLDER))
    sources += [fetching.mirror(url, options.timeout) for url in options.mirrors]
    with tempfile.TemporaryDirectory() as scratch:
        if options.apt:
            package = "dataset-fashion-mnist", DEBIAN_FOLDER, Path(scratch), options.timeout
            sources.append(fetching.debian_package(*package))
        files = fetching.fetch(FILES, user_cache() / "fashion-mnist", sources)
    x, y, test_x, test_y = (parse_idx(files[name], name) for name in FILES)
    return Dataset(Split(x, y), Split(test_x, test_y), CLASSES, about={"photos": "silhouette"})
