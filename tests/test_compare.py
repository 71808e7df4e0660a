"""compare, check, history and verify, on real commits."""

import json

import numpy as np
import pytest
from labs import ROOT, Workbench

from perceptlab.base.npz import Archive
from perceptlab.results.record import seal
from perceptlab.saved import load


def test_a_real_change_is_better_one_way_and_worse_the_other(lab):
    lab.run("git", "tag", "good")
    lab.set("net", activation="identity")
    lab.make()
    lab.commit("Drop the <b>non-linearity</b> | really")
    before = lab.files(".git", "results")
    assert lab.verdicts("good", "HEAD") == {"line": "identical", "net": "worse"}
    assert lab.verdicts("HEAD", "good") == {"line": "identical", "net": "better"}
    (row,) = lab.json("compare", "good", "--run", "net")
    assert row["changes"] == {
        "params": {"activation": ["relu", "identity"]},
        "code": [],
        "data": False,
        "libraries": {},
        "environment": {},
    }
    assert row["after"]["mean"] == pytest.approx(lab.metrics("net")["test"]["accuracy"], abs=1e-6)
    assert row["interval"][0] < row["difference"] < row["interval"][1] < 0
    assert (row["split"], len(row["classes"])) == ("test", 2)
    text = lab.cli("compare", "good", "HEAD", "--strict", fails=True)
    assert all(part in text for part in ("First results", "activation relu → identity", "worse"))
    lab.cli("compare", "HEAD", "good", "--strict")
    assert r"\<b\>non-linearity\</b\> \| really" in lab.cli("compare", "good", "HEAD", "--markdown")
    assert lab.verdicts("--runs", "line", "net", "good") == {"net": "better"}
    assert len(lab.json("compare", "good", "HEAD", "workspace")) == 4
    assert lab.files(".git", "results") == before

    history = lab.make("history")
    assert history.startswith("net")
    assert all(part in history for part in ("First results", "worse", "activation relu → identity"))
    assert (lab.root / "history.png").read_bytes().startswith(b"\x89PNG")


def test_other_seeds_are_inconclusive_and_one_seed_earns_no_verdict(lab):
    lab.set("line", seeds=[5, 6, 7, 8, 9])
    lab.set("net", seeds=[0], activation="identity")
    lab.make()
    line, net = lab.json("compare")
    assert (line["verdict"], net["verdict"]) == ("inconclusive", "inconclusive")
    assert "would settle" in line["reason"] or "is the limit" in line["reason"]
    assert "one seed" in net["reason"]
    assert net["interval"] is None


def test_validation_is_used_where_both_sides_have_the_same(lab):
    with lab.params() as params:
        line = params["runs"]["line"] | {"validation": 0.2}
        params["runs"] = {
            "a": line,
            "b": line | {"keep": "last"},
            "c": line | {"validation_seed": 1},
        }
    lab.make()
    assert [lab.json("compare", "--runs", "a", run)[0]["split"] for run in "bc"] == [
        "validation",
        "test",
    ]


def test_another_test_set_is_incomparable_but_more_training_data_is_not(lab):
    for change, expected in (({"train": 500}, False), ({"seed": 1}, True)):
        with lab.params() as params:
            params["datasets"]["moons"] |= change
        lab.make("RUN=line")
        line, net = lab.json("compare")
        assert (line["verdict"] == "incomparable", net["verdict"]) == (expected, "stale")
        assert line["changes"]["data"]


def test_params_committed_without_results_are_stale(lab):
    lab.make("check")
    lab.set("net", lr=0.5)
    assert "net is stale: runs.net.lr changed" in lab.make("check", fails=True)
    lab.commit("Forget to run it")
    assert lab.verdicts("HEAD~", "HEAD") == {"line": "identical", "net": "stale"}
    lab.cli("compare", "--strict", fails=True)
    assert "stale" in lab.cli("history", "net")


@pytest.mark.parametrize(
    ("file", "edit"),
    [
        ("metrics.json", lambda text: text.replace('"accuracy": 0.', '"accuracy": 0.9', 1)),
        ("record.json", lambda text: text.replace('"random": true', '"random": false')),
        ("record.json", lambda text: "<<<<<<< HEAD\n" + text),
        ("record.json", lambda text: "[]"),
        ("curves.csv", lambda text: ""),
    ],
)
def test_edited_or_damaged_results_are_caught(lab, file, edit):
    lab.write(f"results/line/{file}", edit((lab.lab.results("line") / file).read_text()))
    assert lab.verdicts()["line"] == "stale"
    assert file in lab.cli("check", fails=True)
    assert "not reproduced" in lab.cli("verify", "--run", "line", fails=True)


def test_unknown_revisions_shallow_clones_and_commits_before_the_lab(lab, tmp_path, empty):
    assert "no commit, branch, tag" in lab.cli("compare", "nope", fails=True)
    assert "Did you mean net?" in lab.cli("compare", "--run", "nett", fails=True)
    assert "no commits yet" in empty.cli("compare", fails=True)
    lab.run("git", "rm", "-rq", ".")
    lab.commit("Nothing here")
    lab.run("git", "checkout", "HEAD~", "--", ".")
    lab.commit("Back again")
    assert lab.verdicts("HEAD~") == {"line": "added", "net": "added"}
    assert "no such run" in lab.cli("history", "net")
    shallow = lab.clone(tmp_path / "shallow", "--depth=1")
    assert set(shallow.verdicts().values()) == {"identical"}  # with no weights and no remote
    assert "--unshallow" in shallow.cli("compare", "HEAD~", fails=True)


def test_verify_retrains_an_old_commit_and_leaves_the_lab_alone(lab):
    lab.set("net", lr=0.5)
    lab.commit("Later")
    before = lab.files(".")
    assert lab.make("verify", "REV=HEAD~").count(" identical ") == 2
    assert lab.files(".") == before


def forge(lab, change):
    """Edit a record so well that only retraining can tell."""
    record = json.loads(lab.lab.record("line").read_text())
    change(record)
    files = {name: (lab.lab.results("line") / name).read_text() for name in record["files"]}
    del record["checksum"]
    lab.write("results/line/record.json", json.dumps(seal(record, files)))
    lab.cli("check")


def test_verify_catches_metrics_that_were_edited_and_sealed_again(lab):
    lab.replace("results/line/metrics.json", '"accuracy": 0.', '"accuracy": 0.9')
    forge(lab, lambda record: None)
    assert "not reproduced" in lab.cli("verify", "--run", "line", fails=True)
    forge(lab, lambda record: record["environment"].update(system="another machine"))
    assert "not reproduced" in lab.cli("verify", "--run", "line", fails=True)


def test_verify_names_what_differs_when_the_bytes_do(lab):
    forge(
        lab,
        lambda record: record.update(
            weights="other", environment=record["environment"] | {"blas": "Other"}
        ),
    )
    output = lab.cli("verify", "--run", "line")
    assert "within seed noise" in output
    assert "blas Other →" in output


def test_what_format_1_stored_still_opens(tmp_path):
    """tests/format1 was written once and is never regenerated."""
    old = Workbench(ROOT / "tests" / "format1").copy(tmp_path / "old")
    old.run("git", "init", "-q")
    old.commit("Format 1")
    (row,) = old.json("compare", "--runs", "line", "net", "HEAD")
    assert row["verdict"] == "better"
    assert row["after"]["mean"] == pytest.approx(
        old.metrics("net")["validation"]["accuracy"], abs=1e-6
    )
    for run, rows in (("line", "rows.csv"), ("net", "rows.csv"), ("table", "new_customers.csv")):
        found = load(run, old.root, allow_stale=True).predict(old.root / rows)
        then = np.loadtxt(old.root / f"{run}.csv", str, delimiter=",", skiprows=1, ndmin=2)
        assert found.labels == then[:, 0].tolist()
        if run != "line":
            assert found.probabilities == pytest.approx(then[:, 1:].astype(float), abs=1e-5)
    assert Archive(old.lab.model("net")).about["format"] == 1


def test_when_only_the_machine_differs_it_says_so(lab):
    def elsewhere(record):
        record["environment"]["blas"] = "Other"
        record["splits"]["test"]["accuracy"][0] += 0.0025

    forge(lab, elsewhere)
    (row,) = lab.json("compare", "--run", "line")
    assert (row["verdict"], row["seeds_needed"]) == ("inconclusive", None)
    assert "only the machine differs" in row["reason"]
