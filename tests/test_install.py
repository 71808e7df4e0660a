"""From a wheel or a git URL to a lab of one's own, with no checkout in sight."""

import shutil
import site
import sys
import zipfile

import pytest
from labs import PIP_OFFLINE, ROOT, SMALL, Workbench, stages_run


@pytest.fixture
def source(tmp_path):
    """A repository of this project's files as they are now."""
    bench = Workbench.checkout(tmp_path / "source", {})
    for name in ("README.md", "LICENSE", "params.yaml"):
        shutil.copy(ROOT / name, bench.root)
    bench.run("git", "init", "-q")
    bench.commit("Everything")
    return bench


def install(source, target, what):
    """A new environment. It borrows torch and the rest from this one, but not perceptlab."""
    source.run(sys.executable, "-m", "venv", "--without-pip", target)
    (packages,) = target.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(site.getsitepackages()[0])
    source.run(target / "bin/python", *PIP_OFFLINE, "--ignore-installed", what)
    return packages


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_install_init_make_and_upgrade(route, source, tmp_path):
    what = f"git+{source.root.as_uri()}"
    if route == "wheel":
        source.run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist")
        (what,) = tmp_path.glob("dist/*.whl")
        tops = {name.split("/")[0] for name in zipfile.ZipFile(what).namelist()}
        assert {name for name in tops if not name.endswith(".dist-info")} == {"perceptlab"}
    packages = install(source, tmp_path / "my env", what)
    shutil.rmtree(source.root)

    lab, outside = Workbench(tmp_path / "my lab"), Workbench(tmp_path)
    outside.run(tmp_path / "my env/bin/perceptlab", "init", lab.root)
    for name in ("params.yaml", "stages/train.py", "stages/confusion.json"):
        assert (lab.root / name).read_bytes() == (ROOT / name).read_bytes()
    needs = (lab.root / "requirements.txt").read_text().splitlines()
    assert needs[1].startswith(f"perceptlab @ {'git+' * (route == 'git')}file://")
    with lab.params() as params:
        params.update(SMALL)
    lab.make()
    lab.commit("First results")
    assert lab.metrics("net")["test"]["accuracy"] > 0.9

    lab.env["PATH"] = f"{tmp_path / 'my env/bin'}:{lab.env['PATH']}"
    assert "up to date" in lab.run("dvc", "status")
    lab.touch_code(packages / "perceptlab/training/descent.py")  # as an upgrade would
    assert "net is stale" in lab.make("check", fails=True)
    assert stages_run(lab.run("dvc", "repro")) == {"train@net", "evaluate@net", "plot@net"}
    assert "identical" in lab.make("compare")


def test_init_never_overwrites(tmp_path):
    outside = Workbench(tmp_path)
    outside.write("mine/params.yaml", "mine")
    assert "params.yaml" in outside.cli("init", "mine", fails=True)
    assert outside.files("mine") == {"mine/params.yaml": b"mine"}


def test_an_empty_lab_says_what_to_do(empty):
    assert "perceptlab add" in empty.make()
    assert "make sweep" in empty.make("help")


def test_init_inside_a_repository_joins_it(tmp_path):
    outer = Workbench(tmp_path)
    outer.run("git", "init", "-q")
    lab = Workbench.new(tmp_path / "course/lab", SMALL | {"runs": {"line": SMALL["runs"]["line"]}})
    lab.make()
    outer.commit("A lab")
    assert not (lab.root / ".git").exists()
    assert "course/lab/results/line/metrics.json" in outer.run("git", "ls-files")
    assert lab.verdicts() == {"line": "identical"}


def test_set_up_refuses_a_python_that_the_pins_have_no_wheels_for(empty):
    (empty.root / "local.mk").unlink()
    empty.hook("import sys\nsys.version_info = (3, 13, 0)\n")
    assert "Python 3.14 or 3.15 is needed" in empty.make("setup", fails=True)
    assert not (empty.root / ".venv").exists()
