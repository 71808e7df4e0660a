"""Workers start soundly beside an accelerator, by fork as on Linux and afresh as on macOS."""

import os
import sys

import pytest
from labs import SMALL, Workbench

# A plugin that gives torch a stand-in for a GPU, after which autograd runs threads of its own
# and refuses to work in a fork. It leaves word of how each process that trains was started.
MODEL = """
import multiprocessing, os, pathlib, torch
from torch import nn
from perceptlab.training.descent import GradientModel

torch.utils.backend_registration._setup_privateuseone_for_python_backend()
if os.environ.get("EAGER"):
    torch.ones(1, requires_grad=True).sum().backward()

class Layer(nn.Linear):
    def forward(self, x):
        if self.training:
            kind = type(multiprocessing.current_process()).__name__
            pathlib.Path("build", f"{kind} sees {os.environ['CUDA_VISIBLE_DEVICES']!r}").touch()
        return super().forward(x)

def build(options, task):
    return GradientModel(lambda: nn.Sequential(nn.Dropout(0.1), Layer(2, 2)), options, task)
"""
RUN = {"dataset": "moons", "model": "mine", "seeds": [0, 1, 2], "epochs": 1, "inputs": "whiten"}
LAB = {
    "datasets": {"moons": SMALL["datasets"]["moons"] | {"train": 150_000}},
    "figures": {},
    "runs": {"net": RUN},
}
AS_MACOS = "from perceptlab.base import workers\nworkers.can_fork = lambda: False\n"
ON_LINUX = "ForkProcess" if sys.platform == "linux" else "LokyProcess"


def started(lab):
    found = list(lab.root.glob("build/* sees *"))
    for file in found:
        file.unlink()
    return {file.name for file in found}


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    lab = Workbench.new(tmp_path_factory.mktemp("alone") / "lab", LAB)
    lab.write("plugins/models/mine.py", MODEL)
    lab.env |= {"PERCEPTLAB_WORKERS": "1", "CUDA_VISIBLE_DEVICES": "0"}
    lab.make()
    assert started(lab) == {"ForkProcess sees '0'"} or sys.platform != "linux"
    return lab


@pytest.fixture
def lab(alone, tmp_path):
    lab = alone.copy(tmp_path / "lab")
    lab.env |= {"PERCEPTLAB_WORKERS": "2", "CUDA_VISIBLE_DEVICES": "0"}
    return lab


@pytest.mark.parametrize("machine", ["as it is", "macOS", "autograd has run"])
def test_each_way_of_starting_gives_the_same_bytes_and_hides_the_gpu(machine, lab, alone):
    if machine == "macOS":
        lab.hook(AS_MACOS)
    if machine == "autograd has run":
        lab.env["EAGER"] = "1"
    lab.make("FORCE=1")
    assert started(lab) == {f"{ON_LINUX if machine == 'as it is' else 'LokyProcess'} sees ''"}
    assert lab.files("models", "results") == alone.files("models", "results")


def test_a_sweep_gives_the_same_either_way(lab):
    sweep = "sweep", "net", "--set", "lr=0.01,0.1", "--set", "optimizer=adam"
    forked = lab.json(*sweep)
    assert started(lab) == {f"{ON_LINUX} sees ''"}
    (lab.root / "build/trials").rename(lab.root / "build/earlier")
    lab.hook(AS_MACOS)
    assert lab.json(*sweep) == forked
    assert started(lab) == {"LokyProcess sees ''"}


def test_a_fresh_worker_names_a_broken_plugin_and_reports_its_own_death(lab):
    lab.hook(AS_MACOS)
    lab.replace("plugins/models/mine.py", "kind = type", "1 / 0; kind = type")
    assert "mine.py, line 13: ZeroDivisionError" in lab.make(fails=True)
    lab.replace("plugins/models/mine.py", "1 / 0", "os.kill(os.getpid(), 9)")
    assert "A worker process died" in lab.make(fails=True)


def test_macos_never_forks(monkeypatch):
    from perceptlab.base import workers

    monkeypatch.setattr(workers.Path, "iterdir", lambda _: [os.getpid()])
    for platform, forks in (("linux", True), ("darwin", False)):
        monkeypatch.setattr(sys, "platform", platform)
        assert workers.can_fork() == forks


def test_a_process_that_loaded_torchs_compiler_ends_in_silence(empty):
    code = "from perceptlab.base.startup import start\nstart()\nimport torch._dynamo"
    assert "leak" not in empty.run(sys.executable, "-c", code)
