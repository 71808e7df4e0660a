"""The pipeline, through real DVC, git and make."""

import json
import os
import pty
from contextlib import suppress

import numpy as np
import pytest
from labs import IDENTITY, SMALL, Workbench, stages_run
from ruamel.yaml import YAML
from sklearn import metrics

from perceptlab.base.npz import Archive

RESULTS = "results", "models", "figures", "data"


def stages(run):
    return {f"{stage}@{run}" for stage in ("train", "evaluate", "plot")}


def test_after_make_nothing_is_left_to_do_and_forcing_changes_no_byte(lab):
    before = lab.files(*RESULTS)
    lab.make("FORCE=1")
    assert lab.files(*RESULTS) == before
    assert "up to date" in lab.run("dvc", "status")
    assert "Running stage" not in lab.run("dvc", "repro")
    assert lab.run("git", "status", "--porcelain") == ""
    table = lab.make()
    assert f"{lab.metrics('net')['test']['accuracy']:.2%}" in table
    assert "figures/RUN" in table


def test_metrics_agree_with_scikit_learn(lab):
    test = Archive(lab.lab.outcomes("line"))["test"]
    y, seeds, found = test["y"], test["predicted"], lab.metrics("line")
    for key, score in {
        "accuracy": metrics.accuracy_score,
        "balanced_accuracy": metrics.balanced_accuracy_score,
        "macro_f1": lambda *pair: metrics.f1_score(*pair, average="macro"),
    }.items():
        assert found["test"][key] == pytest.approx(np.mean([score(y, p) for p in seeds]), abs=1e-6)
    assert found["test"]["accuracy_std"] == pytest.approx(
        np.std((seeds == y).mean(1), ddof=1), rel=1e-5
    )
    per_class = np.mean([metrics.precision_recall_fscore_support(y, p) for p in seeds], axis=0).T
    classes, cells = (
        np.loadtxt(lab.lab.results("line") / f, delimiter=",", skiprows=1)
        for f in ("classes.csv", "confusion.csv")
    )
    np.testing.assert_allclose(classes[:, 1:], per_class, atol=1e-6)
    np.testing.assert_allclose(
        cells[:, 2], np.mean([metrics.confusion_matrix(y, p) for p in seeds], 0).ravel()
    )
    data = Archive(lab.lab.dataset("moons"))
    assert found["test"]["majority_baseline"] == np.mean(
        y == np.bincount(data["train"]["y"]).argmax()
    )
    w1, w2, b = found[
        "linear"
    ].values()  # in the data's own units, though the run scaled its inputs
    np.testing.assert_array_equal(data["test"]["x"] @ [w1, w2] + b > 0, seeds[0])


def test_a_checkout_reruns_exactly_what_a_change_touches(tmp_path):
    lab = Workbench.checkout(tmp_path / "zip download ü 数据", SMALL)
    lab.env.pop("PYTHONDONTWRITEBYTECODE", None)
    lab.make()
    assert "up to date" in lab.run("dvc", "status")

    def rerun():
        return stages_run(lab.run("dvc", "repro"))

    lab.replace("perceptlab/models/mlp_scratch.py", "A multilayer perceptron", "An MLP")
    lab.replace("perceptlab/training/trainer.py", "\nclass Trainer", "\n# A note.\nclass Trainer")
    lab.make("check")
    assert rerun() == set()
    lab.set("line", epochs=4)
    assert rerun() == stages("line")
    lab.touch_code("perceptlab/activations/relu.py")
    assert rerun() == stages("net")
    lab.touch_code("perceptlab/figures/confusion.py")
    with lab.params() as params:
        params["figures"]["line"] = {}
    assert rerun() == {"plot@line", "plot@net"}
    lab.touch_code("perceptlab/results/evaluation.py")
    assert not any(stage.startswith("train") for stage in rerun())
    lab.cli("plugins", "new", "activation", "unused")
    lab.touch_code("perceptlab/activations/tanh.py")
    lab.touch_code("perceptlab/sweep/search.py")
    assert rerun() == set()

    lab.commit("Results")
    lab.touch_code("perceptlab/models/rosenblatt_primal.py")
    lab.commit("Change the rule without running it")
    assert lab.verdicts("HEAD~", "HEAD") == {"line": "stale", "net": "identical"}


def test_a_mistake_deletes_no_result(lab):
    before = lab.files(*RESULTS)
    lab.set("net", epoch=3)
    for command in (["dvc", "repro"], ["make"]):
        assert "runs.net.epoch: unknown key. Did you mean epochs?" in lab.run(*command, fails=True)
    assert lab.files(*RESULTS) == before


def test_a_diverging_run_stops_and_says_so(lab):
    lab.set("net", optimizer="sgd", lr=1e9)
    assert "runs.net diverged" in lab.make(fails=True)
    assert not lab.lab.model("net").exists()


def test_dvcs_own_comparisons_work_in_a_clone_with_no_remote(lab, tmp_path):
    lab.replace("params.yaml", "lr: 0.03", "lr: 1e-3")
    lab.make()
    lab.commit("Lower the rate")
    clone = lab.clone(tmp_path / "clone")

    def diff(kind):
        return json.loads(
            clone.run("dvc", kind, "diff", "HEAD~", "HEAD", "--json", only_stdout=True)
        )

    assert diff("params")["params.yaml"]["runs.net.lr"]["new"] == 0.001
    assert diff("metrics")["results/net/metrics.json"]["test.accuracy"]["diff"] < 0
    plots = diff("plots")["data"]
    for name in ("curves", "confusion"):
        values = plots[f"results/net/{name}.csv"][0]["content"]["data"]["values"]
        assert {point["rev"] for point in values} == {"HEAD~", "HEAD"}

    clone.run("git", "config", "user.name", "test")
    clone.run("git", "config", "user.email", "test@example.invalid")
    clone.run("dvc", "exp", "run", "--temp", "-n", "back", "-S", "runs.net.lr=0.03")
    assert clone.verdicts("HEAD~", "back") == {"line": "identical", "net": "identical"}
    clone.run("dvc", "exp", "run", "-S", "runs.line.epochs=1", "evaluate@line")
    assert clone.metrics("line")["epochs"] == 1


def test_only_training_imports_torch_and_commands_import_only_what_they_use(lab):
    with lab.params() as params:
        del params["figures"]  # so that all are drawn
    heavy = {"torch", "matplotlib", "scipy", "numba", "duckdb", "dvc", "numpy", "pydantic"}
    for command, allowed in {
        "stages.check": {"numpy", "pydantic"},
        "stages.generate moons": {"numpy", "pydantic"},
        "stages.train line": {"numpy", "pydantic", "numba", "scipy"},
        "stages.evaluate net": {"numpy"},
        "stages.plot net": {"numpy", "pydantic", "matplotlib"},
        "perceptlab --help": set(),
        "perceptlab plugins": {"numpy", "pydantic"},
        "perceptlab check": {"numpy"},
        "perceptlab compare": {"numpy"},
    }.items():
        log = lab.run("python", "-X", "importtime", "-m", *command.split())
        assert heavy & {line.split("|")[-1].strip() for line in log.splitlines()} <= allowed, (
            command
        )


def test_make_writes_the_lock_that_dvc_would(lab):
    with lab.params() as params:
        params["runs"] = {f"line{at}": params["runs"]["line"] for at in range(2)}
    lab.make()
    by_make = YAML().load(lab.lab.lock)["stages"]
    lab.run("dvc", "repro", "--force")
    assert YAML().load(lab.lab.lock)["stages"] == by_make


def on_two_branches(lab, first, second):
    for branch, change in (("first", first), ("second", second)):
        lab.run("git", "checkout", "-q", "-b", branch, "HEAD" if branch == "first" else "HEAD~")
        change()
        lab.make()
        lab.commit(branch)
    return "git", *IDENTITY, "merge", "--no-edit", "first"


def test_branches_that_change_or_add_different_runs_merge_cleanly(lab):
    def first():
        lab.set("line", epochs=4)
        lab.replace("params.yaml", "runs:\n", f"runs:\n  aa: {entry}\n")

    def second():
        lab.set("net", lr=0.02)
        lab.write("params.yaml", lab.lab.params.read_text() + f"  zz: {entry}\n")

    entry = "{dataset: moons, model: rosenblatt_primal, epochs: 1}"
    lab.run(*on_two_branches(lab, first, second))
    assert "all 4 runs" in lab.make("check")
    lab.make()
    assert lab.run("git", "status", "--porcelain") == ""


def test_a_conflict_in_the_lock_fails_the_check_and_make_keeps_every_run(lab):
    def plugin(name):
        return lambda: lab.cli("plugins", "new", "activation", name)

    before = YAML().load(lab.lab.lock)["stages"]
    assert "CONFLICT" in lab.run(*on_two_branches(lab, plugin("a"), plugin("b")), fails=True)
    assert "merge conflict" in lab.make("check", fails=True)
    assert stages_run(lab.make("RUN=line")) == set()
    assert YAML().load(lab.lab.lock)["stages"]["train@net"] == before["train@net"]
    lab.make("check")
    assert "up to date" in lab.run("dvc", "status")


def test_after_a_merge_a_run_that_both_sides_changed_is_trained_again(lab):
    def more_data():
        lab.replace("params.yaml", "train: 300", "train: 310")

    lab.run(*on_two_branches(lab, more_data, lambda: lab.set("line", epochs=1)), fails=True)
    assert "train@line" in stages_run(lab.make())
    lab.make("check")
    assert lab.metrics("line")["epochs"] == 1


def test_make_says_when_mixed_precision_is_not_to_be_had(lab):
    lab.before_stages("from perceptlab.training import arithmetic\narithmetic._processor = set")
    lab.set("net", precision="mixed")
    assert "net: `precision: mixed` ran in float32" in lab.make()


def test_on_a_terminal_make_shows_one_line_and_logs_the_rest(lab):
    lab.set("line", epochs=2)
    lab.set("net", optimizer="sgd", lr=1e9)
    ours, theirs = pty.openpty()
    make = lab.start("make", stdout=theirs, stderr=theirs)
    os.close(theirs)
    shown = b""
    with suppress(OSError):  # at the end, on Linux
        while piece := os.read(ours, 4096):
            shown += piece
    assert make.wait()
    lines = [line.rpartition("\r")[2] for line in shown.decode().split("\r\n")]
    assert "runs.net diverged" in "".join(lines)
    assert b"train@line" in shown and len(lines) < 20
    assert "line seed 0 epoch 2" in lab.lab.log.read_text()


def test_make_restores_from_the_cache_and_runs_a_stage_of_the_users_own(lab):
    mine = "  mine: {cmd: cp results/net/metrics.json mine.txt, deps: [results/net/metrics.json]}\n"
    lab.write("dvc.yaml", (lab.root / "dvc.yaml").read_text() + mine)
    lab.set("net", epochs=2)
    assert "train@net" in stages_run(lab.make())
    assert json.loads((lab.root / "mine.txt").read_text())["epochs"] == 2
    lab.set("net", epochs=10)
    assert stages_run(lab.make()) == {"evaluate@net", "plot@net", "mine"}
