"""The user's files are not lost, and their rows are not published."""

import os
import shutil

import numpy as np
import pytest
from labs import Workbench, stages_run
from PIL import Image
from tables import as_text, customers

RULE = {"model": "rosenblatt_primal", "epochs": 2, "seeds": [0, 1]}
DATA = "my customers.txt"  # not a kind that is ignored by its ending


def draw_pictures(folder, count, seed=0):
    folder.mkdir(parents=True, exist_ok=True)
    for at, pixels in enumerate(np.random.default_rng(seed).integers(256, size=(count, 8, 8))):
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{seed}-{at}.png")


@pytest.fixture(scope="module")
def _own(tmp_path_factory):
    lab = Workbench.new(
        tmp_path_factory.mktemp("own") / "lab",
        {
            "files": {
                "table": {"path": DATA, "target": "churned"},
                "pets": {"path": "pets", "size": 8},
            },
            "figures": {"data": {}},
            "runs": {name: {"dataset": name, **RULE} for name in ("table", "pets")},
        },
    )
    lab.write(DATA, as_text(customers(100)))
    draw_pictures(lab.root / "pets/cats", 20)
    draw_pictures(lab.root / "data/elsewhere", 20, seed=1)
    (lab.root / "pets/dogs").symlink_to("../data/elsewhere")
    lab.make()
    lab.commit("Results")
    return lab


@pytest.fixture
def own(_own, tmp_path):
    return _own.copy(tmp_path / "lab")


@pytest.mark.parametrize(
    "command",
    ["report -o", "history table --chart", "export table -o", "predict pets pets/cats --show"],
)
def test_an_output_replaces_only_its_own_kind_unless_forced(command, own):
    command = command.split()
    for precious in (DATA, "pets/cats/0-0.png"):
        before = (own.root / precious).read_bytes()
        assert "--force" in own.cli(*command, precious, fails=True)
        assert (own.root / precious).read_bytes() == before
    own.write("out", "mine")
    own.cli(*command, "out", "--force")
    own.cli(*command, "out")
    assert (own.root / "out").stat().st_size > 1000


def test_a_note_among_the_figures_is_kept_and_a_dropped_figure_is_not(own):
    own.write("figures/pets/note.txt", "mine")
    with own.params() as params:
        params["figures"] = {"confusion": {}}
    own.run("dvc", "repro")
    assert {file.name for file in own.lab.figures("pets").iterdir()} == {
        ".index.json",
        "confusion.png",
        "note.txt",
    }


def test_git_takes_no_rows_here_or_in_another_clone(own, tmp_path):
    own.write("new.dat", as_text(customers(5, seed=1)))
    own.write("unused.CSV", "a,b\n1,2\n")
    draw_pictures(own.root / "photos", 2)
    own.run("sh", "-ec", "perceptlab predict table new.dat > answers")
    own.cli("predict", "pets", "photos", "--show", "seen.png")
    own.cli("report", "-o", "handed in.html")
    own.write("README.md", "My lab")
    assert own.run("git", "status", "--porcelain") == "?? README.md\n"
    own.run("git", "rm", "-q", ".gitignore")  # as on a branch from before the data was added
    assert not {"pets/", f'"{DATA}"'} & set(
        own.run("git", "status", "-s").replace("?? ", "").split("\n")
    )
    clone = own.clone(tmp_path / "clone")
    shutil.copy(own.root / DATA, clone.root)
    shutil.copytree(own.root / "pets", clone.root / "pets")
    assert clone.run("git", "status", "--porcelain") == ""
    assert "results/table/curves.csv" in clone.run("git", "ls-files")


def test_a_remote_gets_the_models_alone_and_cleaning_empties_the_cache(own, tmp_path):
    own.run("dvc", "remote", "add", "--local", "-d", "store", tmp_path / "remote")
    own.run("dvc", "push", "--run-cache")
    pushed = {file.read_bytes() for file in tmp_path.glob("remote/files/md5/*/*")}
    assert pushed == {own.lab.model(run).read_bytes() for run in ("table", "pets")}
    clone = own.clone(tmp_path / "clone")
    clone.run("dvc", "remote", "add", "-d", "store", tmp_path / "remote")
    clone.run("dvc", "pull", "--allow-missing")
    assert "prediction" in clone.cli("predict", "table", own.root / DATA)

    own.set("table", epochs=1)  # so that the cache holds an earlier version too
    own.make()
    with own.params() as params:
        params["files"] = params["runs"] = {}
    own.make("clean")
    assert own.files(".dvc/cache", "data/prepared", "models", "figures") == {}


def test_make_sees_what_dvc_misses(own):
    file = own.root / DATA
    before = file.stat()
    file.write_bytes(file.read_bytes().replace(b",yes\n", b",no \n", 1))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    draw_pictures(own.root / "data/elsewhere", 5, seed=2)
    assert own.make("check", fails=True).count("is stale") == 2
    assert {"train@table", "train@pets"} <= stages_run(own.make())
    own.make("check")


def test_an_absent_file_holds_up_only_its_own_runs(own):
    (own.root / DATA).unlink()
    own.set("pets", epochs=1)
    assert "train@pets" in stages_run(own.make("RUN=pets"))
    assert f"{DATA} does not exist" in own.make("RUN=table", fails=True)


def test_a_temporary_experiment_finds_the_data_and_commits_none_of_it(own):
    own.run("git", "config", "user.name", "test")
    own.run("git", "config", "user.email", "test@example.invalid")
    own.run("dvc", "exp", "run", "--temp", "-n", "once", "-S", "runs.table.epochs=1")
    table, pets = own.json("compare", "HEAD", "once")
    assert (table["changes"]["params"], pets["verdict"]) == ({"epochs": [2, 1]}, "identical")
    listed = own.run("git", "ls-tree", "-r", "--name-only", table["after"]["commit"])
    assert listed == own.run("git", "ls-files")
