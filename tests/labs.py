"""Real labs for tests to work in, with real git, DVC and make."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from ruamel.yaml import YAML

from perceptlab.base.files import digest
from perceptlab.kit.recipes import load_recipe
from perceptlab.lab.layout import Lab
from perceptlab.lab.params import parse_params
from perceptlab.lab.pipeline.planning import Planner
from perceptlab.lab.stages.generate import make_dataset
from perceptlab.lab.starting import start_lab
from perceptlab.training.trainer import Trainer

ROOT = Path(__file__).resolve().parent.parent
BIN = Path(sys.executable).parent
LESSONS = parse_params((ROOT / "params.yaml").read_bytes())
SMALL = {
    "datasets": {"moons": {"source": "moons", "train": 300, "test": 400, "noise": 0.2}},
    "figures": {"confusion": {}},
    "runs": {
        "line": {"dataset": "moons", "model": "rosenblatt_primal", "epochs": 3},
        "net": {
            "dataset": "moons",
            "model": "mlp_scratch",
            "hidden": [8],
            "lr": 0.03,
            "epochs": 10,
        },
    },
}
HAS_ONNXRUNTIME = sys.version_info < (3, 15)
PIP_OFFLINE = ["-m", "pip", "install", "--no-index", "--no-deps", "--no-build-isolation"]
IDENTITY = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]


def trainer(entry, data=None, lab=None, **changes):
    """A trainer for a run of the real params.yaml, or for an entry, in this process."""
    entry = LESSONS["runs"][entry] if isinstance(entry, str) else {"dataset": "xor", **entry}
    lab = lab or Lab(ROOT)
    planner = Planner(lab, LESSONS)
    data = data or make_dataset(lab, planner.dataset((entry | changes)["dataset"]))
    return Trainer(load_recipe(lab.root, planner.run("test", entry | changes)), data)


def outcome(trainer, trained, split="test"):
    _, y, answers = trainer.measure(trainer.build(trained.seed, trained.weights), split)
    predicted = trainer.goal.predicted(answers)
    return SimpleNamespace(predicted=predicted, accuracy=np.mean(predicted == y))


def onnx_session(model):
    if not HAS_ONNXRUNTIME:
        pytest.skip("onnxruntime has no build for this Python")
    import onnxruntime

    return onnxruntime.InferenceSession(model)


def stages_run(output):
    return set(re.findall(r"Running stage '(.+)'", output)) - {"check"}


class Content(bytes):
    """A file's bytes, which a failing test shows in a few words."""

    def __repr__(self):
        return f"<{len(self)} bytes, {digest(self)}>"


class Workbench:
    def __init__(self, root):
        self.root, self.lab = root, Lab(root)
        self.env = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
        self.env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}

    @classmethod
    def new(cls, root, sections=None, lessons=False):
        start_lab(root, empty=not lessons)
        bench = cls(root)
        if sections:
            with bench.params() as params:
                params.update(sections)
        return bench

    @classmethod
    def checkout(cls, root, sections):
        """Like a zip download of this repository: the library is in the lab, and .git is not."""
        ignore = shutil.ignore_patterns("__pycache__", "cache", "tmp")
        for name in ("perceptlab", "stages", "plugins", ".dvc"):
            shutil.copytree(ROOT / name, root / name, ignore=ignore)
        for pattern in (".dvcignore", ".git[ai]*", "Makefile", "*.yaml", "*.toml", "*.txt"):
            for file in ROOT.glob(pattern):
                shutil.copy(file, root)
        bench = cls(root)
        bench.write("local.mk", f"VENV = {sys.prefix}\n")
        with bench.params() as params:
            params.update(sections)
        return bench

    def copy(self, root):
        shutil.copytree(self.root, root, symlinks=True)
        return Workbench(root)

    def clone(self, root, *options):
        self.run("git", "clone", "-q", *options, self.root.as_uri(), root)
        shutil.copy(self.root / "local.mk", root)
        return Workbench(root)

    def start(self, *command, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **options}
        return subprocess.Popen(
            list(map(str, command)), cwd=self.root, env=self.env, text=True, **pipes
        )

    def run(self, *command, fails=False, only_stdout=False):
        process = self.start(*command, **({"stderr": subprocess.PIPE} if only_stdout else {}))
        output, errors = process.communicate(timeout=400)
        assert bool(process.returncode) == fails, f"{output}{errors or ''}"
        assert "Traceback" not in f"{output}{errors}", f"{output}{errors or ''}"
        return output

    def make(self, *arguments, **options):
        return self.run("make", *arguments, **options)

    def cli(self, *arguments, **options):
        return self.run(sys.executable, "-m", "perceptlab", *arguments, **options)

    def json(self, *arguments):
        return json.loads(self.cli(*arguments, "--json", only_stdout=True))

    def verdicts(self, *arguments):
        return {row["run"]: row["verdict"] for row in self.json("compare", *arguments)}

    def commit(self, subject):
        self.run("git", "add", "-A")
        self.run("git", *IDENTITY, "commit", "-q", "--allow-empty", "-m", subject)

    @contextmanager
    def params(self):
        params = json.loads(json.dumps(parse_params(self.lab.params.read_bytes())))
        yield params
        YAML().dump(json.loads(json.dumps(params)), self.lab.params)

    def set(self, run, **values):
        with self.params() as params:
            params["runs"].setdefault(run, {}).update(values)

    def write(self, name, text):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text, "utf-8")

    def replace(self, name, old, new):
        text = (self.root / name).read_text("utf-8")
        assert old in text
        self.write(name, text.replace(old, new))

    def touch_code(self, name):
        self.write(name, (self.root / name).read_text("utf-8") + "\n_edited = True\n")

    def hook(self, code):
        """Have every Python process of this lab run some code first."""
        self.write("../hook/sitecustomize.py", code)
        self.env["PYTHONPATH"] = str(self.root.parent / "hook")

    def before_stages(self, code):
        """Have each train stage run some code first, however it is started."""
        self.hook(
            "import sys\ndef hear(event, what):\n"
            "    if event == 'exec' and 'stages/train.py' in str(what[0]) and not hear.done:\n"
            f"        hear.done = True; exec({code!r}, {{}})\n"
            "hear.done = False\nsys.addaudithook(hear)\n"
        )

    def metrics(self, run):
        return json.loads((self.lab.results(run) / "metrics.json").read_text())

    def files(self, *folders):
        found = (path for folder in folders for path in (self.root / folder).rglob("*"))
        return {
            str(p.relative_to(self.root)): Content(p.read_bytes()) for p in found if p.is_file()
        }
