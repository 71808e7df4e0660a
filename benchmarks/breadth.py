"""Every feature on a usual input and on one ten times as large, to see that cost keeps pace."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.harness import (
    LESSONS,
    Command,
    commit,
    perceptlab,
    scratch_lab,
    show,
    timed,
)
from benchmarks.training import TENFOLD

Work = Iterator[tuple[str, Command, Path]]
TOY = LESSONS["runs"]["xor_perceptron"] | {"epochs": 3}


def write_made_up(path: Path, rows: int) -> None:
    """50 numeric columns, and for targets a class `y` and a number `amount`."""
    import duckdb
    from sklearn.datasets import make_classification

    x, y = make_classification(
        rows, 50, n_informative=15, n_classes=3, n_clusters_per_class=3, random_state=0
    )
    columns = {f"f{at}": column for at, column in enumerate(x.T.round(4).copy())}
    with duckdb.connect() as db:
        db.register("made", {**columns, "y": y, "amount": (x[:, 0] * x[:, 1] + y).round(4)})
        db.table("made").write_csv(str(path))


def _images(scale: int) -> Work:
    source = "tenfold" if scale > 1 else "fashion_mnist"
    run = LESSONS["runs"]["mlp_scratch"] | {"epochs": 1, "seeds": [0, 1]}
    with scratch_lab(datasets={"fashion": {"source": source}}, runs={"mlp": run}) as lab:
        (lab / "plugins/datasets/tenfold.py").write_text(TENFOLD)
        yield "60,000 images: `make`", ["make"], lab
        yield "60,000 images: `sweep`", perceptlab("sweep", "mlp", "--set", "lr=0.1,0.2"), lab
        yield "60,000 images: `export`", perceptlab("export", "mlp"), lab


def _seeds(scale: int) -> Work:
    run = LESSONS["runs"]["mlp_scratch"] | {"epochs": 1, "seeds": list(range(5 * scale))}
    with scratch_lab(datasets={"fashion": {"source": "fashion_mnist"}}, runs={"mlp": run}) as lab:
        yield "5 seeds: `dvc repro`", ["dvc", "repro"], lab
        yield "5 seeds: `verify`", perceptlab("verify"), lab


def _runs(scale: int) -> Work:
    runs = {f"run{at}": TOY for at in range(10 * scale)}
    with scratch_lab(datasets={"xor": LESSONS["datasets"]["xor"]}, runs=runs) as lab:
        yield "10 runs: `make`", ["make"], lab
        commit(lab, "Start")
        yield "10 runs: `make` again", ["make"], lab
        yield "10 runs: `dvc metrics diff`", ["dvc", "metrics", "diff"], lab
        for command in ("compare", "check", "report", "plugins", "--help"):
            yield f"10 runs: `{command}`", perceptlab(command), lab


def _commits(scale: int) -> Work:
    with scratch_lab(
        datasets={"xor": LESSONS["datasets"]["xor"]}, runs={"toy": TOY}, figures={}
    ) as lab:
        for epochs in (3, 4):
            text = (lab / "params.yaml").read_text()
            (lab / "params.yaml").write_text(text.replace("epochs: 3", f"epochs: {epochs}"))
            timed(["make"], lab)
            commit(lab, f"Train for {epochs} epochs")
        for at in range(20 * scale):  # back and forth between the two results
            timed(["git", "checkout", "HEAD~", "--", "."], lab)
            commit(lab, f"Change {at}")
        yield "20 commits: `history`", perceptlab("history", "toy", "--last", 20 * scale), lab
        yield "20 commits: `compare`", perceptlab("compare", f"HEAD~{20 * scale - 1}"), lab


def _table(rows: int, target: str, other: str, label: str) -> Work:
    with scratch_lab(datasets={}, runs={}) as lab:
        write_made_up(lab / "rows.csv", rows)
        add = perceptlab("add", "rows.csv", "--target", target, "--ignore", other)
        yield f"{label}: `add`", add, lab
        yield f"{label}: reading, by `dvc repro`", ["dvc", "repro", "read@rows"], lab
        for run in ("rows", "rows_trees", "rows_linear"):
            yield f"{label}: `make RUN={run}`", ["make", f"RUN={run}"], lab
        predict = ["sh", "-c", '"$@" > out.csv', "sh", *perceptlab("predict", "rows", "rows.csv")]
        yield f"{label}: `predict`", predict, lab
        kind = "Classifier" if target == "y" else "Regressor"
        code = (
            f"import pandas, perceptlab; t = pandas.read_csv('rows.csv').drop(columns='{other}');"
            f"y = t.pop('{target}'); perceptlab.{kind}().fit(t, y).predict(t)"
        )
        yield f"{label}: `{kind}`", [sys.executable, "-c", code], lab


def _folded(scale: int) -> Work:
    return _table(2000 * scale, "amount", "y", "2,000 rows, a number")


def _large(scale: int) -> Work:
    return _table(100_000 * scale, "y", "amount", "100,000 rows, classes")


def breadth() -> None:
    _measure(_images, _seeds, _runs, _commits)


def sizes() -> None:
    _measure(_folded, _large)


def _measure(*works: Callable[[int], Work]) -> None:
    rows: dict[str, list[str]] = {}
    for work in works:
        for scale in (1, 10):
            for name, command, lab in work(scale):
                timing = timed(command, lab)
                cell = f"{timing.seconds:.2f} s, {timing.megabytes:.0f} MB"
                rows.setdefault(name, [name]).append(cell)
                print(f"{name}, times {scale}: {cell}", file=sys.stderr)
    show(
        "Breadth: whole command, one round",
        ["usual size", "as named", "ten times that"],
        list(rows.values()),
    )
