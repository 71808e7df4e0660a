"""Labs outlive the perceptlab that made them.

format1/first_lab.tar.gz is a lab that the first version made, trained and predicted with. Like the
rest of that folder, it is never regenerated.
"""

import csv
import json
import sys
import tarfile

import pytest
from labs import ROOT, SMALL, Workbench

from perceptlab.errors import LabError
from perceptlab.lab import template
from perceptlab.lab.pipeline.lockfile import read_lock
from perceptlab.lab.upgrading import upgrade
from perceptlab.saved import load

FORMAT1 = ROOT / "tests" / "format1"


@pytest.fixture
def first(tmp_path):
    with tarfile.open(FORMAT1 / "first_lab.tar.gz") as archive:
        archive.extractall(tmp_path / "first")
    lab = Workbench(tmp_path / "first")
    lab.write("local.mk", f"VENV = {sys.prefix}\n")
    lab.run("git", "init", "-q")
    lab.write(".git/info/exclude", "/customers.csv\n")
    lab.commit("First results")
    return lab


def text(lab, name):
    return (lab.root / name).read_text()


def test_a_first_lab_is_told_to_upgrade_and_then_compares_predicts_and_trains(first):
    params, results = text(first, "params.yaml"), first.files("results", "models")
    for command in (["make"], ["make", "check"], ["make", "verify"], ["dvc", "repro"]):
        assert "perceptlab upgrade" in first.run(*command, fails=True)
    (rows,) = read_lock(first.lab)["read@customers"]["outs"]
    cached = first.lab.dvc_cache / rows["md5"][:2] / rows["md5"][2:]
    assert cached.is_file()

    first.write("local.mk", "VENV = /the/old/environment\n")
    said = first.cli("upgrade")
    assert "gradients, hidden" in said
    assert not cached.exists()
    assert (first.root / "plugins/losses").is_dir()
    assert "/old/perceptlab" not in text(first, "requirements.txt")
    assert (text(first, "params.yaml"), first.files("results", "models")) == (params, results)
    once = first.files(".")
    assert "up to date" in first.cli("upgrade")
    assert first.files(".") == once

    for run, source in (("line", "rows.csv"), ("table", "new_customers.csv")):
        found = load(run, first.root, allow_stale=True).predict(FORMAT1 / source)
        _, *then = csv.reader(text(first, f"predicted/{run}.csv").splitlines())
        assert found.labels == [row[0] for row in then]
    assert found.probabilities[:, 0] == pytest.approx([float(row[1]) for row in then], abs=1e-5)

    first.make()
    first.make("check")
    assert first.verdicts() == {"line": "identical", "table": "incomparable"}
    assert "split by an earlier perceptlab" in first.cli("compare")
    first.commit("Upgrade")
    assert "First results" in first.cli("history", "line")
    assert "not reproduced" not in first.cli("verify", "HEAD~", "--run", "line")
    first.run("dvc", "remote", "add", "-d", "--local", "store", first.root.parent / "store")
    first.run("dvc", "push")
    pushed = first.files("../store").values()
    assert first.lab.model("table").read_bytes() in pushed
    assert first.lab.dataset("customers").read_bytes() not in pushed


def test_edits_are_kept_and_a_conflict_is_shown_until_it_is_resolved(first):
    first.replace("Makefile", "help: ##", "mine:\n\techo mine\n\nhelp: ##")
    first.write(".gitignore", text(first, ".gitignore") + "!/public.csv\n")
    first.replace("requirements.txt", "dvc==", "pandas>=2\ndvc>=")
    first.replace("stages/check.py", "import Lab\n", "import Lab  # my note\n")
    first.commit("Edits")
    assert "stages/check.py: CONFLICT" in first.cli("upgrade", fails=True)
    assert "echo mine" in first.make("mine")
    assert "3.14" in text(first, "Makefile")
    assert text(first, ".gitignore").endswith("!/results/*/importance.csv\n!/public.csv\n")
    assert "pandas>=2\ndvc>=" in text(first, "requirements.txt")
    marked = text(first, "stages/check.py")
    assert "# my note" in marked and "perceptlab.lab.layout" in marked
    for command in ("upgrade", "repro"):
        assert "conflict in stages/check.py" in first.cli(command, fails=True)
    assert text(first, "stages/check.py") == marked
    first.write("stages/check.py", template.pipeline_files()["stages/check.py"])
    assert "up to date" in first.cli("upgrade")


def test_a_later_version_needs_no_more_than_the_recorded_base(empty, monkeypatch):
    now = template.pipeline_files()
    empty.write("dvc.yaml", "# mine\n" + now["dvc.yaml"])
    empty.write("stages/plot.py", now["stages/plot.py"] + "# mine\n")
    empty.replace("requirements.txt", "dvc==", "dvc==1")
    assert not template.is_outdated(empty.lab)
    assert upgrade(empty.lab) == []

    later = now | {"dvc.yaml": now["dvc.yaml"] + "# later\n", "stages/new.py": "new\n"}
    del later["stages/plot.py"], later["stages/read.py"]
    monkeypatch.setattr(template, "pipeline_files", lambda: later)
    assert template.is_outdated(empty.lab)
    upgrade(empty.lab)
    assert not template.is_outdated(empty.lab)
    assert text(empty, "dvc.yaml") == "# mine\n" + later["dvc.yaml"]
    assert text(empty, "stages/new.py") == "new\n"
    assert text(empty, "stages/plot.py").endswith("# mine\n")
    assert not (empty.root / "stages/read.py").exists()
    assert "dvc==1" in text(empty, "requirements.txt")
    assert template.BASE in empty.run("git", "ls-files", "--others", "--exclude-standard")


@pytest.mark.parametrize("base", ["<<<<<<< HEAD\n", "[]", json.dumps({"../outside": [""]})])
def test_a_damaged_base_is_named(base, empty):
    empty.write(template.BASE, base)
    with pytest.raises(LabError, match=r"base\.json is damaged"):
        upgrade(empty.lab)


def test_a_checkout_is_never_outdated_and_verifies_a_library_of_another_layout(tmp_path):
    bench = Workbench.checkout(tmp_path / "own", SMALL | {"runs": {"line": SMALL["runs"]["line"]}})
    assert "Nothing to upgrade" in bench.cli("upgrade")
    bench.make()
    engine = bench.root / "perceptlab/lab/pipeline/engine.py"
    engine.rename(tmp_path / "engine.py")
    bench.commit("A version whose engine is elsewhere")
    (tmp_path / "engine.py").rename(engine)
    assert "identical" in bench.cli("verify", "HEAD")
