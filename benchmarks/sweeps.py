"""`perceptlab sweep` against scikit-learn's GridSearchCV and DVC's queue of experiments."""

import warnings

import numpy as np

from benchmarks.harness import LESSONS, commit, perceptlab, python, race, scratch_lab, show, timed
from benchmarks.training import FASHION, prepare

RATES, WIDTHS = [0.03, 0.1, 0.3], [128, 256]
RUN = LESSONS["runs"]["mlp_scratch"] | {"seeds": [0, 1, 2], "validation": 0.1}


def grid_search() -> None:
    from sklearn.model_selection import GridSearchCV, PredefinedSplit

    from benchmarks.peers import flat, plain_sgd
    from perceptlab.data.dataset import read_dataset
    from perceptlab.data.splitting import held_share
    from perceptlab.lab.layout import Lab

    warnings.simplefilter("ignore")
    x, y = flat(read_dataset(Lab().dataset("fashion")).train)
    split = PredefinedSplit(held_share(y, RUN["validation"], 0).astype(np.int64) - 1)
    grid = {"learning_rate_init": RATES, "hidden_layer_sizes": WIDTHS, "random_state": RUN["seeds"]}
    GridSearchCV(plain_sgd(RUN), grid, cv=split, n_jobs=2, refit=False).fit(x, y)


def _afresh(*arguments: str) -> list[object]:
    return ["sh", "-c", 'rm -rf build/trials && "$@"', "sh", *perceptlab("sweep", *arguments)]


def sweeps() -> None:
    with scratch_lab(datasets=FASHION, runs={"mlp": RUN}) as lab:
        prepare(lab, "fashion")
        sets = f"lr={','.join(map(str, RATES))}", f"hidden={','.join(f'[{w}]' for w in WIDTHS)}"
        commands = {
            "ours": _afresh("mlp", "--set", sets[0], "--set", sets[1]),
            "peer": python("benchmarks.sweeps"),
        }
        ours, peer = (timing.seconds for timing in race(commands, lab).values())
    rows = [
        [
            "Fashion-MNIST, 6 settings, 3 seeds",
            f"{ours:.1f} s",
            f"GridSearchCV, 2 jobs: {peer:.1f} s",
            f"{peer / ours:.1f}x",
        ]
    ]

    toy = LESSONS["runs"]["xor_mlp"] | {"validation": 0.1}
    with scratch_lab(datasets={"xor": LESSONS["datasets"]["xor"]}, runs={"toy": toy}) as lab:
        timed(perceptlab("repro"), lab)
        commit(lab, "Start")
        grid = "lr=0.003,0.01,0.03,0.1", "activation=relu,tanh,sigmoid"
        ours = race({"ours": _afresh("toy", "--set", grid[0], "--set", grid[1])}, lab)[
            "ours"
        ].seconds
        queue = ["dvc", "exp", "run", "evaluate@toy", "--queue", *(f"-Sruns.toy.{s}" for s in grid)]
        peer = (
            timed(queue, lab).seconds
            + timed(["dvc", "exp", "run", "--run-all", "-j", "2"], lab).seconds
        )
    rows.append(
        [
            "XOR, 12 settings, 5 seeds",
            f"{ours:.1f} s",
            f"`dvc exp run --queue`, 2 jobs: {peer:.1f} s",
            f"{peer / ours:.1f}x",
        ]
    )
    show("Sweeps, whole command", ["grid", "perceptlab", "peer", "ratio"], rows)


if __name__ == "__main__":
    grid_search()
