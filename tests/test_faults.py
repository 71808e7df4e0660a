"""After any fault, the next `make` gives what an undisturbed one gives."""

import json
import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from labs import SMALL, Workbench

# Every stage imports sitecustomize. This one runs a fault just before a chosen file is put in
# place, when the stage is as far along as it can be without having finished.
HOOK = """
import errno, os, pathlib, signal, sys, time
replace = pathlib.Path.replace
def faulty(self, target):
    if str(target).endswith({file!r}) and "stages" in sys.argv[0]:
        {fault}
    return replace(self, target)
pathlib.Path.replace = faulty
"""
HANG = "open('reached', 'w').close(); time.sleep(300)"
FILES = ["spec.json", "moons.npz", "line/model.npz", "line/record.json", "line/line.png"]
ONE_RUN = SMALL | {
    "runs": {"line": SMALL["runs"]["line"]},
    "figures": {"confusion": {}, "line": {}},
}
MADE = "results", "models", "figures", "data"


@pytest.fixture(scope="module")
def calm(tmp_path_factory):
    lab = Workbench.new(tmp_path_factory.mktemp("calm") / "lab", ONE_RUN)
    lab.make()
    lab.commit("Results")
    return lab


@pytest.fixture
def fresh(tmp_path):
    return Workbench.new(tmp_path / "lab", ONE_RUN)


def recovers(lab, calm):
    lab.env.pop("PYTHONPATH", None)
    lab.make()
    assert lab.files(*MADE) == calm.files(*MADE)
    assert "up to date" in lab.run("dvc", "status")


def eventually(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("still waiting")


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def interrupt(lab, strike, command):
    default_sigint = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    make = lab.start(*command, start_new_session=True, preexec_fn=default_sigint)
    eventually((lab.root / "reached").exists)
    family = psutil.Process(make.pid).children(recursive=True)
    strike(make, family)
    output = make.communicate(timeout=60)[0]
    assert make.returncode
    assert "Traceback" not in output
    eventually(lambda: all(map(has_ended, family)))
    return output


def ctrl_c(make, family):
    os.killpg(make.pid, signal.SIGINT)


def kill_the_stage(make, family):
    os.kill(int(Path(psutil.Process(make.pid).cwd(), "stage").read_text()), signal.SIGKILL)


def kill_everything(make, family):
    os.killpg(make.pid, signal.SIGKILL)


@pytest.mark.parametrize("strike", [ctrl_c, kill_everything])
@pytest.mark.parametrize("file", FILES)
def test_an_interrupted_stage(file, strike, fresh, calm, tmp_path):
    fresh.hook(HOOK.format(file=file, fault=HANG))
    interrupt(fresh, strike, ["dvc", "repro"] if file in FILES[:2] else ["make"])
    given_up = fresh.copy(tmp_path / "given up")
    with given_up.params() as params:
        params["runs"] = params["datasets"] = {}
    given_up.cli("clean")
    assert given_up.files(*MADE) == {}
    recovers(fresh, calm)


IN_WORKER = """
import os, time
from perceptlab.training.trainer import Trainer
fit = Trainer.fit
def faulty(self, seed, *more):
    if seed == 1 and os.environ["DVC_STAGE"] == "train@line":
        open("stage", "w").write(str(os.getppid()))
        {fault}
    return fit(self, seed, *more)
Trainer.fit = faulty
"""


def in_worker(lab, fault):
    lab.env["PERCEPTLAB_WORKERS"] = "2"
    lab.before_stages(IN_WORKER.format(fault=fault))


@pytest.mark.parametrize("strike", [ctrl_c, kill_the_stage])
def test_no_worker_outlives_its_stage(strike, fresh, calm):
    in_worker(fresh, HANG)
    with fresh.params() as params:
        params["runs"]["next"] = params["runs"]["line"]
    output = interrupt(fresh, strike, ["make"])
    assert "evaluate@line" not in output
    assert strike is ctrl_c or "plot@next" in output  # a failure holds up only its own run
    with fresh.params() as params:
        del params["runs"]["next"]
    fresh.make("clean")
    recovers(fresh, calm)


def test_one_seeds_worker_dying(fresh, calm):
    in_worker(fresh, "os.kill(os.getpid(), 9)")
    assert "A worker process died" in fresh.make(fails=True)
    recovers(fresh, calm)


@pytest.mark.parametrize(
    ("file", "code"), [("line/model.npz", "ENOSPC"), ("line/curves.csv", "EACCES")]
)
def test_a_full_disk_or_an_unwritable_folder(file, code, fresh, calm):
    fresh.hook(
        HOOK.format(file=file, fault=f"raise OSError(errno.{code}, os.strerror(errno.{code}))"),
    )
    output = fresh.make(fails=True)
    assert file in output
    assert "free disk space" in output
    assert "stale" in fresh.cli("check", fails=True)
    recovers(fresh, calm)


@pytest.mark.parametrize(
    ("file", "edit"),
    [
        ("params.yaml", "text.replace('epochs: 3', 'epochs: 4')"),
        ("stages/train.py", "text + 'more = 1'"),
    ],
)
def test_an_edit_while_a_stage_runs(file, edit, fresh, calm):
    original = (fresh.root / file).read_text()
    fault = f"text = open({file!r}).read(); open({file!r}, 'w').write({edit})"
    fresh.hook(HOOK.format(file="line/model.npz", fault=fault))
    assert "changed since the pipeline started" in fresh.make(fails=True)
    assert "train@line" not in fresh.lab.lock.read_text()
    fresh.write(file, original)
    recovers(fresh, calm)


def spoil(path):
    content = path.read_bytes()
    path.chmod(0o644)
    path.write_bytes(content[: len(content) // 2])


@pytest.mark.parametrize(
    "pattern",
    [
        "data/prepared/*",
        "models/line/*",
        "results/line/metrics.json",
        "results/line/record.json",
        "dvc.lock",
        "build/specs/train/*/*",
    ],
)
def test_a_damaged_file(pattern, calm, tmp_path):
    lab = calm.copy(tmp_path / "lab")
    for path in lab.root.glob(pattern):
        spoil(path)
    recovers(lab, calm)


def test_a_damaged_dvc_cache_and_list_of_files_in_use(calm, tmp_path):
    lab = calm.copy(tmp_path / "lab")
    spoil(lab.lab.dvc_claims)
    for path in lab.root.glob(".dvc/cache/files/md5/*/*"):
        spoil(path)
        path.chmod(0o444)  # which DVC takes as a sign that the file is sound
    for path in (lab.lab.dataset("moons"), lab.lab.model("line"), lab.lab.record("line")):
        path.unlink()
    recovers(lab, calm)


def test_files_claimed_by_a_killed_make_are_freed_but_not_those_of_a_live_dvc(calm, tmp_path):
    lab = calm.copy(tmp_path / "lab")
    lab.lab.record("line").unlink()

    def claim(command):  # a process that was killed but not yet reaped is as alive as this one
        holder = {"pid": os.getpid(), "cmd": command}
        lab.write(".dvc/tmp/rwlock", json.dumps({"write": {str(lab.lab.model("line")): holder}}))

    claim("/usr/bin/dvc repro")
    assert "is busy" in lab.make(fails=True)
    claim("/lib/perceptlab/__main__.py repro")
    recovers(lab, calm)


def test_two_makes_at_once(fresh, calm):
    makes = [fresh.start("make") for _ in range(2)]
    outputs = [make.communicate(timeout=200)[0] for make in makes]
    assert [make.returncode for make in makes] == [0, 0], outputs
    assert "".join(outputs).count("Running stage 'train@line'") == 1
    recovers(fresh, calm)


def test_a_renamed_run_is_cleaned_up_but_the_users_files_stay(calm, tmp_path):
    lab = calm.copy(tmp_path / "lab")
    mine = dict.fromkeys(("results/line/notes.txt", "figures/line/mine.png", "models/x/y"), b"mine")
    for name in mine:
        lab.write(name, "mine")
    lab.replace("params.yaml", "runs:\n  line:", "runs:\n  renamed:")
    lab.make()
    assert lab.verdicts() == {"renamed": "added", "line": "removed"}
    lab.make("clean")
    left = lab.files("results", "figures", "models")
    assert {name: content for name, content in left.items() if "renamed" not in name} == mine
    assert "@line" not in lab.lab.lock.read_text()
    assert lab.metrics("renamed") == calm.metrics("line")
    assert "up to date" in lab.run("dvc", "status")


def test_a_shallow_autocrlf_clone_with_no_git_identity(calm, tmp_path):
    clone = calm.clone(tmp_path / "mon labo é 实验", "--depth=1", "-c", "core.autocrlf=true")
    clone.make("check")
    recovers(clone, calm)
    assert clone.run("git", "status", "--porcelain") == ""


def test_an_interrupted_set_up_starts_again(fresh):
    (fresh.root / "local.mk").unlink()
    fresh.write(".venv/pyvenv.cfg", "left by an interrupted python -m venv")
    fresh.write("requirements.txt", "./not-there-yet.whl\n")
    fresh.make("setup", fails=True)
    assert not (fresh.root / ".venv/ready").exists()
    fresh.write("requirements.txt", "pip\n")
    assert "Installing" in fresh.make("setup")
    assert "Installing" not in fresh.make("setup")


ORPHAN = """
import os, signal, time
from perceptlab.base import workers
from perceptlab.base.startup import start
start()
parent = os.getpid()
def orphaned():
    if os.getppid() == parent:
        os.kill(parent, signal.SIGKILL)
    while os.getppid() == parent:
        time.sleep(0.01)
    print("orphaned", flush=True)
os.register_at_fork(after_in_child=orphaned)
workers.side_by_side(time.sleep, [300, 300])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_a_worker_ends_if_its_stage_died_before_it_began(empty):
    empty.env["PERCEPTLAB_WORKERS"] = "2"
    stage = empty.start(sys.executable, "-c", ORPHAN, start_new_session=True)
    try:  # the output ends only once every worker has
        assert "orphaned" in stage.communicate(timeout=20)[0]
    finally:
        with suppress(ProcessLookupError):
            os.killpg(stage.pid, signal.SIGKILL)
