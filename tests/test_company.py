"""The runs on a table: boosted trees, their ranking, and which columns matter."""

import builtins
import csv
import io
import json
from dataclasses import asdict

import numpy as np
import pytest
from labs import LESSONS, ROOT, Workbench, outcome, trainer
from tables import as_text

from perceptlab.base.spec import Spec
from perceptlab.data.dataset import Dataset, Split
from perceptlab.data.readers.intake import build_dataset
from perceptlab.data.readers.options import FileOptions
from perceptlab.errors import LabError
from perceptlab.lab.layout import Lab
from perceptlab.lab.pipeline.planning import Planner
from perceptlab.lab.stages.evaluate import evaluate_run
from perceptlab.lab.stages.plot import view_of
from perceptlab.lab.stages.train import train_run
from perceptlab.results.ranking import rankings
from perceptlab.results.result import Result

TREES = {"model": "boosted_trees", "seeds": [0, 1, 2]}
LINEAR = {"model": "mlp_scratch", "hidden": [], "seeds": [0, 1, 2]}


def text(columns):
    return as_text(list(zip(*columns.values(), strict=True)), list(columns))


def table(folder, columns, **options):
    (folder / "t.csv").write_text(text(columns))
    return build_dataset(folder, FileOptions(path="t.csv", target="y", **options))


def finished(folder, data, **runs):
    """A lab with these runs trained and evaluated, in this process."""
    lab = Lab(folder)
    data.save(lab.dataset("xor"), spec=asdict(Spec({"files.xor": {}})))
    for name, entry in runs.items():
        spec = Planner(Lab(ROOT), LESSONS).run(name, {"dataset": "xor", **entry})
        train_run(lab, name, spec, quiet=True)
        evaluate_run(lab, name, Spec())
    return lab


def noise(rows, count, seed=0):
    values = np.random.default_rng(seed).normal(size=(count, rows)).round(3)
    return {f"x{at}": column for at, column in enumerate(values)}


def importance(lab, run):
    rows = csv.DictReader(io.StringIO((lab.results(run) / "importance.csv").read_text()))
    return {row["column"]: (float(row["importance"]), float(row["spread"])) for row in rows}


def test_trees_learn_from_categories_and_gaps(tmp_path):
    rng = np.random.default_rng(0)
    town, gap = rng.integers(12, size=600), rng.random(600) < 0.3
    columns = {"town": [f"t{t}" for t in town], "a": np.where(gap, "", rng.random(600).round(3))}
    y = np.where(gap, "gap", np.where(town % 3 == 0, "near", "far"))
    t = trainer(TREES, table(tmp_path, columns | {"y": y}))
    trained = t.fit(0)
    assert outcome(t, trained).accuracy == 1
    # The sums kept from epoch to epoch are those of the saved trees.
    reloaded = t.measure(t.build(0, trained.weights), "validation").loss
    assert trained.curve[trained.epoch - 1]["validation_loss"] == pytest.approx(reloaded)


def test_trees_learn_from_thirty_rows(tmp_path):
    columns = noise(30, 3)
    t = trainer(TREES, table(tmp_path, columns | {"y": columns["x0"] > 0}))
    assert outcome(t, t.fit(0), "validation").accuracy > 0.85


def test_trees_with_nothing_to_split_on_say_the_mean():
    rows = Split(np.ones((40, 2)), np.arange(40.0))
    t = trainer(TREES | {"epochs": 3}, Dataset(rows, rows, []))
    assert outcome(t, t.fit(0)).predicted == pytest.approx(19.5, abs=0.01)


def test_trees_leave_a_chance_for_a_class_they_never_saw():
    rows = Split(np.arange(100.0)[:, None], np.arange(100) // 50)
    t = trainer(TREES | {"epochs": 10}, Dataset(rows, rows, ["a", "b", "c"]))
    answers = t.measure(t.build(0, t.fit(0).weights), "test").answers
    assert answers[[0, -1], 2] == pytest.approx(1 / 101, abs=0.001)  # as if one more row had it


def test_trees_refuse_images():
    images = Split(np.zeros((20, 4, 4), np.uint8), np.arange(20) % 2)
    with pytest.raises(LabError, match="for tables, and these are images"):
        trainer(TREES, Dataset(images, images, ["a", "b"]))


@pytest.mark.parametrize(("error", "fix"), [(ImportError, "pip install"), (OSError, "libomp")])
def test_trees_say_how_to_get_their_library(error, fix, monkeypatch):
    real = builtins.__import__

    def broken(name, *more):
        if name == "lightgbm":
            raise error("not here")
        return real(name, *more)

    monkeypatch.setattr(builtins, "__import__", broken)
    with pytest.raises(LabError, match=f"not here.*{fix}"):
        trainer(TREES)


@pytest.mark.parametrize(
    ("truth", "advice"),
    [
        ("bent", "Use trees: it has the best RMSE, clearly better than line."),
        ("straight", "Use line: it has the best RMSE"),
        ("nearly straight", "Use line: it is the simplest, and these rows cannot tell it from"),
        ("none", "No run on xor clearly beats guessing"),
    ],
)
def test_the_advice_follows_the_truth(truth, advice, tmp_path):
    columns, error = noise(400, 3), noise(400, 1, seed=1)["x0"]
    a = columns["x0"]
    y = {"bent": 3 * abs(a), "straight": 3 * a, "nearly straight": a + 0.7 * abs(a), "none": 0}
    data = table(tmp_path, columns | {"y": y[truth] + error})
    lab = finished(tmp_path, data, line=LINEAR, trees=TREES)
    records = {run: json.loads(lab.record(run).read_text()) for run in ("line", "trees")}
    (ranking,) = rankings([Result(run, record) for run, record in records.items()])
    assert ranking.advice.startswith(advice)
    assert ranking.places[0].mean < ranking.places[1].mean
    second = ranking.places[1].against_best
    assert not ranking.footnote
    second.verdict, second.interval = "inconclusive", (0.01, 0.2)
    assert "several runs at once" in ranking.footnote


@pytest.mark.parametrize("entry", [LINEAR, TREES])
def test_a_planted_signal_ranks_first_and_noise_is_not_told_from_zero(entry, tmp_path):
    columns = noise(1500, 40)
    y = 2 * columns["x7"] + noise(1500, 1, seed=1)["x0"]
    lab = finished(tmp_path, table(tmp_path, columns | {"y": y}), run=entry | {"seeds": [0]})
    (first, (size, spread)), *rest = importance(lab, "run").items()
    assert (first, len(rest)) == ("x7", 39)
    assert size == pytest.approx(3 - 1, abs=0.25)  # the RMSE goes from 1 to sqrt(1 + 2 * 4)
    assert spread < size / 4
    assert sum(size > spread for _, (size, spread) in rest) <= 1
    effect = view_of(lab, "run").effects[0]
    assert np.polyfit(effect["values"], effect["answers"][:, 0], 1)[0] == pytest.approx(2, abs=0.2)


def test_the_spread_allows_for_groups(tmp_path):
    owner = np.arange(900) // 30
    columns = {name: values[owner] for name, values in noise(30, 12).items()}
    columns |= {"patient": [f"P{number}" for number in owner], "a": noise(900, 1, 2)["x0"]}
    y = noise(30, 1, seed=1)["x0"][owner] + noise(900, 1, 3)["x0"] / 10
    lab = finished(tmp_path, table(tmp_path, columns | {"y": y}, group="patient"), run=TREES)
    assert not any(size > spread for size, spread in importance(lab, "run").values())


def test_a_date_counts_once_and_shows_the_part_that_matters(tmp_path):
    days = np.random.default_rng(0).integers(700, size=600)
    columns = noise(600, 2) | {"day": np.datetime64("2024-01-01") + days, "y": days % 7 >= 5}
    lab = finished(tmp_path, table(tmp_path, columns, time=False), run=TREES | {"seeds": [0]})
    assert next(iter(found := importance(lab, "run"))) == "day" and len(found) == 3
    effect = view_of(lab, "run").effects[0]
    assert effect["kind"] == "weekday"
    assert effect["values"][effect["answers"][:, 1] > 0.5].tolist() == ["6", "7"]


def test_make_ranks_the_other_runs_when_the_trees_cannot_load(tmp_path):
    lab, columns = Workbench.new(tmp_path / "lab"), noise(200, 2)
    lab.write("t.csv", text(columns | {"y": columns["x0"] * columns["x1"] > 0}))
    assert "t_linear, t and t_trees" in lab.cli("add", "t.csv", "--target", "y")
    with lab.params() as params:
        params["figures"] = {"importance": {}, "effects": {}}
    lab.hook("import sys; sys.modules['lightgbm'] = None")
    output = lab.cli("repro", fails=True)
    assert "runs.t_trees: LightGBM cannot be loaded" in output
    assert "Use t: it has the best log loss, clearly better than t_linear." in output
    assert "results/t/importance.csv" in lab.run("git", "status", "--short", "-uall")
    assert (lab.lab.figures("t") / "effects.png").is_file()
