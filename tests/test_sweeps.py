"""Sweeps, on this machine and on a real Dask cluster."""

import json
import os
import re
import signal
import socket
import sys
import time

import pytest

from perceptlab.errors import LabError
from perceptlab.sweep.space import Range, parse_space

GRID = "sweep", "net", "--set", "lr=0.03,1e-4", "--set", "activation=relu,identity"
# An activation that takes its time, and leaves word of which process is using it.
SLOW = """
import os, pathlib, time
from plugins.activations._where import FOLDER

def forward(z, options):
    pathlib.Path(FOLDER, str(os.getpid())).touch()
    time.sleep(0.003)
    return z.clamp_min(0)
"""


def wait_for(condition):
    for _ in range(2400):
        if found := condition():
            return found
        time.sleep(0.05)
    pytest.fail("still waiting")


def test_the_winner_is_what_the_pipeline_then_gives(lab):
    lab.set("net", validation=0.5, weight_std=0.1, bias_std=1.0)  # untrained, it gives one class
    lab.write("params.yaml", "# my note\n" + lab.lab.params.read_text())
    before = lab.files("results"), lab.lab.params.read_bytes()
    best, *rest = lab.json(*GRID)["trials"]
    assert (lab.files("results"), lab.lab.params.read_bytes()) == before
    assert (best["settings"], best["standing"]) == ({"lr": 0.03, "activation": "relu"}, "best")
    assert [trial["mean"] for trial in rest] == sorted((t["mean"] for t in rest), reverse=True)
    assert (lab.lab.sweep("net") / "sweep.png").exists()

    lab.replace("params.yaml", "lr: 0.03", "lr: 1e-5")  # so that the best is a clear gain
    assert "20 trainings were done before" in lab.cli(*GRID, "--apply")
    assert lab.lab.params.read_text().startswith("# my note")
    lab.make()
    validation = json.loads(lab.lab.record("net").read_text())["splits"]["validation"]
    assert validation["accuracy"] == best["by_seed"]
    assert sum(validation["loss"]) / 5 == pytest.approx(best["loss"], abs=1e-12)


def test_test_data_plays_no_part_and_a_diverged_trial_is_a_row(lab):
    lab.set("net", optimizer="sgd", validation=0.5, weight_std=0.01, bias_std=1.0)
    sweep = "sweep", "net", "--set", "lr=1e9,0.2,1e-9"
    trials = lab.json(*sweep)["trials"]
    assert [trial["settings"]["lr"] for trial in trials] == [0.2, 1e-9, 1e9]
    assert trials[2]["standing"] == "diverged"
    assert (trials[1]["standing"], trials[1]["interval"][1] < 0) == ("worse", True)
    with lab.params() as params:
        params["datasets"]["moons"]["test"] = 7
    (lab.root / "build/trials").rename(lab.root / "build/earlier")
    assert lab.json(*sweep)["trials"] == trials
    assert "diverged" in lab.make("sweep", "RUN=net", "SET=lr=1e9,0.5")


def test_trials_that_cannot_be_told_from_the_best_are_marked(lab):
    lab.set("net", validation=0.5, epochs=30, hidden=[32])
    trials = lab.json(
        "sweep", "net", "--set", "activation=relu,identity", "--set", "beta2=0.999,0.99"
    )["trials"]
    assert [trial["standing"] for trial in trials] == [
        "best",
        "level with the best",
        "worse",
        "worse",
    ]


def test_a_search_over_ranges_keeps_to_its_budget_and_repeats(lab):
    sweep = (
        "sweep",
        "net",
        "--set",
        "lr=0.001..0.3",
        "--set",
        "epochs=1..5",
        "--set",
        "hidden=[4],[8,8]",
    )
    trials = lab.json(*sweep, "--trials", 10, "--seeds", "0,1")["trials"]
    assert len(trials) == 10
    assert all(0.001 <= t["settings"]["lr"] <= 0.3 and len(t["by_seed"]) == 2 for t in trials)
    assert "20 trainings were done before" in lab.cli(*sweep, "--trials", 10, "--seeds", "0,1")


def test_bad_settings_are_refused_before_any_training(lab):
    assert "Did you mean lr?" in lab.cli(
        "sweep", "net", "--set", "rl=1,2", "--set", "lrr=1", fails=True
    )
    assert "greater than 0" in lab.cli("sweep", "net", "--set", "lr=0.1,-1", fails=True)
    assert not (lab.root / "build/trials").exists()
    assert parse_space(["lr=1e-3..1", "hidden=[1,2],[]"]) == {
        "lr": Range(0.001, 1),
        "hidden": [[1, 2], []],
    }
    for text in ("lr", "lr=", "lr=2..1", "lr=[1", "validation=0.1,0.2"):
        with pytest.raises(LabError, match="--set"):
            parse_space([text])


@pytest.fixture
def slow(lab, tmp_path):
    (tmp_path / "busy").mkdir()
    lab.write("plugins/activations/slow.py", SLOW)
    lab.write("plugins/activations/_where.py", f"FOLDER = {str(tmp_path / 'busy')!r}\n")
    lab.set("net", activation="slow", epochs=4)
    return "sweep", "net", "--set", "lr=0.01,0.03,0.1"


def test_an_interrupted_sweep_resumes_but_not_after_its_code_or_data_changed(lab, slow):
    process = lab.start(sys.executable, "-m", "perceptlab", *slow, start_new_session=True)
    wait_for(lambda: list(lab.root.glob("build/trials/*.json")))
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    assert 0 < int(re.search(r"(\d+) trainings were done before", lab.cli(*slow))[1]) < 15
    lab.touch_code("plugins/activations/_where.py")
    assert "done before" not in lab.cli(*slow, "--seeds", "0")
    with lab.params() as params:
        params["datasets"]["moons"]["noise"] = 0.3
    assert "done before" not in lab.cli(*slow, "--seeds", "0")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture
def cluster(tmp_path):
    """A scheduler on loopback, and a function that starts a worker in a folder of its own."""
    from labs import Workbench

    port, processes = free_port(), []
    address = f"tcp://127.0.0.1:{port}"

    def start(*arguments, **environment):
        (folder := tmp_path / f"node{len(processes)}").mkdir()
        node, log = Workbench(folder), folder / "log"
        node.env |= {"DASK_DISTRIBUTED__ADMIN__TICK__LIMIT": "1h", **environment}
        quiet = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        with log.open("w") as file:
            processes.append(node.start("dask", *arguments, *quiet, stdout=file))
        wait_for(lambda: re.search("Scheduler at|Registered to", log.read_text()))
        return processes[-1]

    start("scheduler", "--port", port)
    yield address, lambda **more: start("worker", address, "--nthreads", 1, "--no-nanny", **more)
    for process in processes:
        process.kill()
        process.wait()


def test_a_cluster_gives_the_local_results_even_if_a_worker_is_killed(lab, slow, cluster, tmp_path):
    address, start_worker = cluster
    victim = start_worker()  # alone at first, so that it dies with the only copy of the data
    process = lab.start(sys.executable, "-m", "perceptlab", *slow, "--scheduler", address)
    wait_for((tmp_path / f"busy/{victim.pid}").exists)
    victim.kill()
    survivor = start_worker()
    output = process.communicate(timeout=300)[0]
    assert process.returncode == 0, output
    assert {int(path.name) for path in (tmp_path / "busy").iterdir()} == {victim.pid, survivor.pid}
    remote = json.loads((lab.lab.sweep("net") / "sweep.json").read_text())
    (lab.root / "build/trials").rename(lab.root / "build/remote")
    assert lab.json(*slow) == remote


def test_an_unreachable_scheduler_and_a_version_mismatch_are_explained(lab, cluster, tmp_path):
    import shutil

    from labs import ROOT

    sweep = "sweep", "line", "--set", "epochs=1,2", "--scheduler"
    assert "No Dask scheduler answers" in lab.cli(*sweep, f"127.0.0.1:{free_port()}", fails=True)
    shutil.copytree(ROOT / "perceptlab", tmp_path / "older/perceptlab")
    lab.touch_code("../older/perceptlab/training/perceptron.py")
    address, start_worker = cluster
    start_worker(PYTHONPATH=str(tmp_path / "older"))
    assert "other versions (here → there): perceptlab code" in lab.cli(*sweep, address, fails=True)
