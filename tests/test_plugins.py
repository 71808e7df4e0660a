"""Plugins: the contract, a lab's own, broken ones and installed ones."""

import sys

import pytest
from labs import LESSONS, PIP_OFFLINE, ROOT, outcome, stages_run, trainer

from perceptlab.contract import check_plugin
from perceptlab.errors import BrokenPlugin, LabError
from perceptlab.kit import finding
from perceptlab.lab.layout import Lab
from perceptlab.lab.pipeline.planning import Planner

BUILT_IN = [
    (kind, p.name)
    for kind in finding.KINDS
    for p in finding.available(Lab(ROOT).root, kind)
    if p.origin == "built-in" and p.name != "vision"  # test_vision.py checks it, on its own files
]
LEAKY = """
from plugins.activations._slope import SLOPE

def forward(z, options):
    return z.maximum(SLOPE * z)
"""


@pytest.mark.parametrize(("kind", "name"), BUILT_IN)
def test_built_ins_keep_the_contract(kind, name, request):
    if name == "fashion_mnist":
        request.getfixturevalue("fashion")  # so that it is in the cache
    check_plugin(kind, name, ROOT)


@pytest.mark.parametrize(
    ("kind", "old", "new", "rule"),
    [
        ("datasets", "default_rng(options.seed)", "default_rng()", "same examples"),
        ("models", "nn.LazyLinear(task.classes)", "nn.LazyLinear(99)", "99 scores"),
        (
            "models",
            "    return GradientModel(network, options, task)",
            "    return network()",
            "must return a Model",
        ),
        (
            "activations",
            "slope * z)\n",
            "slope * z)\n\ndef backward(g, z, a, options):\n    return g\n",
            "autograd",
        ),
        ("activations", "options.slope * z", "options.slop * z", r"line \d+: AttributeError"),
        ("optimizers", "p -= lr", "p += lr", "learn|loss"),
        ("figures", "    return figure", "    return None", "must return a figure"),
        ("losses", ".sum(1)", ".sum()", "one loss per example"),
        ("figures", "def draw", "def paint", "must define `draw`"),
    ],
)
def test_the_contract_catches_a_faulty_plugin(kind, old, new, rule, empty):
    empty.write(
        f"plugins/{kind}/mine.py", (ROOT / f"perceptlab/kit/templates/{kind}.py").read_text()
    )
    empty.replace(f"plugins/{kind}/mine.py", old, new)
    with pytest.raises(BrokenPlugin, match=rule) as failure:
        check_plugin(kind, "mine", empty.root)
    assert "mine.py" in failure.value.message


def test_the_contract_catches_a_wrong_hand_written_gradient(empty):
    source = (ROOT / "perceptlab/models/mlp_scratch.py").read_text()
    empty.write("plugins/models/mine.py", source.replace("da = dz @", "da = 0.5 * dz @"))
    with pytest.raises(BrokenPlugin, match="a gradient is"):
        check_plugin("models", "mine", empty.root)


def test_a_new_plugin_of_each_kind_works_with_one_line_of_params(empty):
    for kind in finding.KINDS:
        empty.cli("plugins", "new", kind, "mine")
    assert empty.cli("plugins", "check").count("ok  ") == 6
    assert "mine (lab): A small convolutional network.\n      options: filters=16" in empty.cli(
        "plugins"
    )
    assert "already" in empty.cli("plugins", "new", "model", "mine", fails=True)
    run = {
        "dataset": "board",
        "model": "mlp_sequential",
        "activation": "mine",
        "slope": 0.2,
        "optimizer": "mine",
        "loss": "mine",
    }
    with empty.params() as params:
        params["datasets"] = {"board": {"source": "mine", "squares": 2}}
        params["figures"] = {"mine": {"floor": 0.5}}
        params["runs"] = {"mine": run | {"seeds": [0, 1], "epochs": 3, "lr": 0.002}}
    empty.make()
    assert empty.metrics("mine")["test"]["accuracy"] > 0.9
    assert (empty.lab.figures("mine") / "mine.png").exists()


def test_an_edit_to_a_plugins_helper_reruns_its_runs_alone(lab):
    lab.write("plugins/activations/leaky.py", LEAKY)
    lab.write("plugins/activations/_slope.py", "from mysettings import SLOPE\n")
    lab.write("mysettings.py", "SLOPE = 0.1\n")
    lab.set("net", activation="leaky")
    lab.run("dvc", "repro")
    before = lab.metrics("net")
    for name, text in (
        ("mysettings.py", "SLOPE = 0.75\n"),
        ("plugins/activations/_slope.py", "SLOPE = 0.1\n"),
    ):
        lab.write(name, text)
        assert stages_run(lab.run("dvc", "repro")) == {"train@net", "evaluate@net", "plot@net"}
        assert (lab.metrics("net") == before) == ("0.1" in text)


@pytest.mark.parametrize(
    "source", ["def forward(:\n", "import not_installed\ndef forward(z, options): ...\n"]
)
def test_a_broken_plugin_is_named_and_harms_only_its_runs(source, lab):
    lab.write("plugins/activations/broken.py", source)
    assert stages_run(lab.make()) == set()
    lab.set("net", activation="broken")
    with lab.params() as params:  # so that the broken run comes first
        params["runs"] = {
            "net": params["runs"]["net"],
            "line": params["runs"]["line"] | {"epochs": 2},
        }
    assert "plugins/activations/broken.py" in lab.make(fails=True)
    assert lab.metrics("line")["epochs"] == 2
    assert lab.lab.record("net").exists() or "import" in source  # which only training meets


def test_a_clash_of_names_shows_both_files(lab):
    lab.write("plugins/activations/relu.py", LEAKY)
    output = lab.make(fails=True)
    assert "perceptlab/activations/relu.py and " in output
    assert "plugins/activations/relu.py" in output


def test_an_installed_package_registers_through_an_entry_point(lab, tmp_path):
    lab.write(
        "../package/pyproject.toml",
        '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
        '[project]\nname = "soft-sign"\nversion = "1"\n'
        '[project.entry-points."perceptlab.activations"]\nsoftsign = "soft_sign.plugin"\n',
    )
    lab.write("../package/soft_sign/__init__.py", "")
    lab.write(
        "../package/soft_sign/plugin.py",
        '"""z / (1 + |z|)."""\ndef forward(z, options):\n    return z / (1 + z.abs())\n',
    )
    lab.run(sys.executable, *PIP_OFFLINE, "--target", tmp_path / "site", tmp_path / "package")
    lab.env["PYTHONPATH"] = str(tmp_path / "site")
    assert "softsign (soft-sign): z / (1 + |z|)." in lab.cli("plugins")
    lab.set("net", activation="softsign")
    lab.make()
    lab.touch_code("../site/soft_sign/plugin.py")
    assert "train@net" in stages_run(lab.run("dvc", "repro"))


def test_two_plugins_cannot_share_an_option_in_silence(empty):
    source = (ROOT / "perceptlab/kit/templates/models.py").read_text()
    empty.write("plugins/models/mine.py", source.replace("filters", "momentum"))
    planner, entry = Planner(empty.lab, LESSONS), {"dataset": "fashion", "model": "mine"}
    assert planner.run("run", entry).options["momentum"] == 16
    with pytest.raises(LabError, match=r"optimizers\.sgd .* `momentum`.* Rename"):
        planner.run("run", entry | {"optimizer": "sgd"})


@pytest.mark.parametrize(
    "change",
    [
        "SLOPES[0] = 0.5",
        "SLOPES.insert(0, 0.5)",
        "alias = SLOPES\nalias[0] += 0.25",
        "def tune():\n    global SLOPES\n    SLOPES = [0.5]\ntune()",
        "def first(f):\n    SLOPES.insert(0, f())\n@first\ndef half():\n    return 0.5",
    ],
)
def test_a_default_is_the_one_that_importing_the_plugin_gives(change, empty):
    source = (
        (ROOT / "perceptlab/kit/templates/activations.py").read_text().replace("0.1", "SLOPES[0]")
    )
    empty.write(
        "plugins/activations/mine.py",
        source.replace("class Options", f"SLOPES = [0.25]\n{change}\nclass Options"),
    )
    entry = LESSONS["runs"]["xor_mlp"] | {"activation": "mine"}
    assert Planner(empty.lab, LESSONS).run("run", entry).options["slope"] == 0.5


TABLE_ONLY = """
from torch import nn
from perceptlab.training.descent import GradientModel

def build(options, task):
    def network():
        hidden = nn.Linear(task.inputs, 8), nn.BatchNorm1d(8), nn.ReLU()
        return nn.Sequential(*hidden, nn.Linear(8, task.units))

    return GradientModel(network, options, task)
"""


def test_a_table_only_model_passes_and_batch_norm_survives_a_last_batch_of_one(empty):
    empty.write("plugins/models/table_only.py", TABLE_ONLY)
    check_plugin("models", "table_only", empty.root)
    entry = {"dataset": "xor", "model": "table_only", "batch_size": 57, "epochs": 30}
    t = trainer(entry, lab=empty.lab)
    assert len(t.trainees[0].splits["train"].y) % 57 == 1
    assert outcome(t, t.fit(0)).accuracy > 0.9
