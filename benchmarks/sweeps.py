"""`perceptlab sweep` against scikit-learn's GridSearchCV."""

import warnings

import numpy as np

from benchmarks.harness import (
    LESSONS,
    Command,
    perceptlab,
    python,
    race,
    scratch_lab,
    show,
)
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
    runs = {"float32": RUN, "mixed": RUN | {"precision": "mixed"}}
    with scratch_lab(datasets=FASHION, runs=runs) as lab:
        prepare(lab, "fashion")
        sets = f"lr={','.join(map(str, RATES))}", f"hidden={','.join(f'[{w}]' for w in WIDTHS)}"
        commands: dict[str, Command] = {
            f"`perceptlab sweep`, {run}": _afresh(run, "--set", sets[0], "--set", sets[1])
            for run in runs
        }
        timings = race(commands | {"GridSearchCV, 2 jobs": python("benchmarks.sweeps")}, lab)
    *_, peer = timings.values()
    rows = [
        [name, f"{t.seconds:.1f} s", f"{peer.seconds / t.seconds:.2f}x"]
        for name, t in timings.items()
    ]
    show("Fashion-MNIST, 6 settings and 3 seeds", ["", "whole command", "speed"], rows)


if __name__ == "__main__":
    grid_search()
