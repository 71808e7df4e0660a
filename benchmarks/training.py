"""Training speed on Fashion-MNIST: the lessons' recipes, time to 90%, and other shapes."""

from pathlib import Path

from benchmarks.harness import (
    LESSONS,
    Command,
    Timing,
    perceptlab,
    python,
    race,
    scratch_lab,
    show,
    timed,
)
from perceptlab.lab.layout import Lab
from perceptlab.lab.revisions import Workspace, pair_runs
from perceptlab.results.comparison import judge
from perceptlab.results.wording import gap

RUNS, FASHION = LESSONS["runs"], {"fashion": LESSONS["datasets"]["fashion"]}
HEADER = (
    "",
    "training per seed",
    "against the first row",
    "whole command",
    "peak memory",
    "accuracy",
)
NAMES = {
    "sklearn_mlp": "scikit-learn MLPClassifier",
    "torch_loop": "PyTorch loop, in memory",
    "adamw_loop": "PyTorch 784-512-10 AdamW loop",
    "same_recipe": "PyTorch loop of the same recipe",
    "sklearn_perceptron": "scikit-learn Perceptron",
}
# One more digit on the rate, so that no cache has the answer.
EDIT = "sed -i.bak '/^  xor_mlp:/,/lr:/s/lr: .*/&1/' params.yaml"
TENFOLD = '''"""Fashion-MNIST's training images ten times over, for timing only."""
import numpy as np
from perceptlab.data.dataset import Dataset, Split
from perceptlab.datasets import fashion_mnist

def load(options):
    data = fashion_mnist.load(fashion_mnist.Options())
    return Dataset(Split(*(np.concatenate([a] * 10) for a in data.train)), data.test, data.classes)
'''


def ours(*runs: str) -> dict[str, Command]:
    return {f"perceptlab `{run}`": python("benchmarks.ours", run) for run in runs}


def peers(run: str, *names: str) -> dict[str, Command]:
    return {
        f"{NAMES[name]}, {way}": python("benchmarks.peers", name, run, *flags)
        for name in names
        for way, flags in (("all cores on a seed", []), ("a seed per core", ["--per-core"]))
    }


def per_seed(timing: Timing) -> float:
    return timing.said["training"] / timing.said["seeds"]


def _table(title: str, timings: dict[str, Timing]) -> None:
    first = per_seed(next(iter(timings.values())))
    rows = [
        [
            name,
            f"{per_seed(t):.2f} s",
            f"{per_seed(t) / first:.2f}x",
            f"{t.seconds:.1f} s",
            f"{t.megabytes:.0f} MB",
            f"{t.said['accuracy']:.2%}",
        ]
        for name, t in timings.items()
    ]
    show(title, HEADER, rows)


def prepare(lab: Path, *datasets: str) -> None:
    timed(python("dvc", "repro", *(f"generate@{name}" for name in datasets)), lab)


def recipe() -> None:
    runs = {name: RUNS[name] for name in ("mlp_scratch", "mlp_sequential")}
    runs["mixed"] = RUNS["mlp_scratch"] | {"precision": "mixed"}
    with scratch_lab(datasets=FASHION, runs=runs, figures={}) as lab:
        prepare(lab, "fashion")
        commands = ours(*runs) | peers("mlp_scratch", "sklearn_mlp", "torch_loop")
        _table("The 784-256-10 recipe, five seeds", race(commands, lab))
        timed(perceptlab("repro", "mlp_scratch", "mixed"), lab)
        (judged,) = judge(pair_runs(Workspace(Lab(lab)), "mlp_scratch", "mixed"))
        print(f"\nmixed against float32: {judged.verdict}, {gap(judged)}")


def fast() -> None:
    with scratch_lab() as lab:
        prepare(lab, "fashion")
        commands = ours("mlp_fast") | peers("mlp_fast", "same_recipe", "adamw_loop")
        _table("To 90% test accuracy, preprocessing included", race(commands, lab))


def rosenblatt() -> None:
    with scratch_lab() as lab:
        prepare(lab, "fashion")
        commands = ours("fashion_perceptron") | peers("fashion_perceptron", "sklearn_perceptron")
        _table("Rosenblatt's rule, five epochs", race(commands, lab))


def shapes() -> None:
    base, rows = (
        RUNS["mlp_scratch"] | {"seeds": [0, 1], "epochs": 2, "lr": 0.1, "weight_std": 0.05},
        [],
    )
    runs = {
        "hidden_64_batch_32": base | {"hidden": [64], "batch_size": 32},
        "hidden_300_100_batch_100": base | {"hidden": [300, 100], "batch_size": 100},
        "hidden_4x512_batch_128": base | {"hidden": [512] * 4, "batch_size": 128, "epochs": 1},
        "hidden_2000_batch_1000": base | {"hidden": [2000], "batch_size": 1000, "epochs": 1},
        "images_600000": base | {"dataset": "tenfold", "epochs": 1},
    }
    with scratch_lab(datasets=FASHION | {"tenfold": {"source": "tenfold"}}, runs=runs) as lab:
        (lab / "plugins/datasets/tenfold.py").write_text(TENFOLD)
        prepare(lab, "fashion", "tenfold")
        for run in runs:
            first, *others = map(
                per_seed, race(ours(run) | peers(run, "sklearn_mlp", "torch_loop"), lab, 1).values()
            )
            rows.append(
                [
                    run.replace("_", " "),
                    f"{first:.2f} s",
                    *(f"{other / first:.2f}x" for other in others),
                ]
            )
    show(
        "Other shapes: training per seed, two seeds, one round",
        ["", "perceptlab", *peers("", "sklearn_mlp", "torch_loop")],
        rows,
    )


def pipeline() -> None:
    with scratch_lab() as lab:
        timed(perceptlab("repro"), lab)
        commands: dict[str, Command] = {
            "a plain PyTorch script for XOR": python("benchmarks.xor_script"),
            "an edit, then `make RUN=xor_mlp`": ["sh", "-c", f"{EDIT} && make RUN=xor_mlp"],
            "`make FORCE=1`": ["make", "FORCE=1"],
            "DataLoader script, one seed": python("benchmarks.peers", "dataloader", "mlp_scratch"),
            "`make`, nothing to do": ["make"],
            "`dvc status`": ["dvc", "status"],
        }
        rows = [[name, f"{t.seconds:.2f} s"] for name, t in race(commands, lab).items()]
        show("The whole default pipeline", ["", "whole command"], rows)
