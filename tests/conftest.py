import os
import shutil

import numpy as np
import pytest
from hypothesis import settings
from labs import SMALL, Workbench
from tables import table

from perceptlab.data.readers.intake import build_dataset
from perceptlab.data.readers.options import FileOptions
from perceptlab.datasets import fashion_mnist

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")

# Stages must behave as they do for a user, whatever make or the shell has set.
for name in ("MAKEFLAGS", "MAKELEVEL", "ARGS", "RUN", "REV", "FORCE", "PERCEPTLAB_DEBUG"):
    os.environ.pop(name, None)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every command would compile the library anew


@pytest.fixture(scope="session")
def fashion():
    """The real data. Where apt can supply it, no download server is asked."""
    options = {"mirrors": []} if shutil.which("apt-get") else {}
    return fashion_mnist.load(fashion_mnist.Options(**options))


@pytest.fixture
def empty(tmp_path):
    return Workbench.new(tmp_path / "empty")


@pytest.fixture(scope="session")
def _trained(tmp_path_factory):
    lab = Workbench.new(tmp_path_factory.mktemp("trained") / "lab", SMALL)
    lab.make()
    lab.commit("First results")
    return lab


@pytest.fixture
def lab(_trained, tmp_path):
    """A small lab, reproduced and committed."""
    return _trained.copy(tmp_path / "lab")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def read(tmp_path):
    def read(columns, **options):
        (tmp_path / "d.csv").write_text(table(**columns))
        return build_dataset(tmp_path, FileOptions(path="d.csv", target="y", **options))

    return read
