"""Scores on the user's own table: folds, numbers, and what can be compared."""

import csv
import io
import json

import numpy as np
import pytest
from labs import Workbench, onnx_session, outcome, trainer
from sklearn import metrics
from sklearn.linear_model import LinearRegression
from tables import as_text

from perceptlab.base.npz import Archive
from perceptlab.data.readers.intake import build_dataset
from perceptlab.data.readers.options import FileOptions
from perceptlab.errors import LabError
from perceptlab.training.goals import interval
from perceptlab.training.members import averaged, first_layer
from perceptlab.training.outcomes import write_outcomes
from perceptlab.training.run import train_seeds

MLP = {"model": "mlp_scratch", "hidden": [32], "seeds": [0]}
LINEAR = {"model": "mlp_scratch", "hidden": [], "seeds": [0]}


def text(**columns):
    return as_text(list(zip(*columns.values(), strict=True)), list(columns))


@pytest.fixture
def table(tmp_path):
    def table(options=None, **columns):
        (tmp_path / "t.csv").write_text(text(**columns))
        return build_dataset(tmp_path, FileOptions(path="t.csv", target="y", **options or {}))

    return table


def accuracy(data, entry=MLP, split="test"):
    t = trainer(entry, data)
    return outcome(t, t.fit(0), split).accuracy


def test_a_few_categories_score_what_they_can(table):
    rng = np.random.default_rng(0)
    p, q, region = rng.integers(2, size=400), rng.integers(2, size=400), rng.integers(4, size=400)
    assert accuracy(table(p=p, q=q, y=p ^ q)) == 1
    noisy = table(region=[f"r{r}" for r in region], y=(region % 2) ^ (rng.random(400) < 0.1))
    assert accuracy(noisy, split="validation") == pytest.approx(0.9, abs=0.04)


@pytest.mark.parametrize("leak", ["copies", "visits", "days"])
def test_labels_that_are_coin_tosses_score_at_chance(leak, table):
    rng, size = np.random.default_rng(0), {"copies": 2, "visits": 8, "days": 12}[leak]
    owner = np.arange(960) // size
    x = rng.normal(size=(960, 30))[owner] + (leak != "copies") * rng.normal(0, 0.1, (960, 30))
    more = {
        "visits": {"patient": [f"P{number:03}" for number in owner]},
        "days": {"day": np.datetime64("2020-01-01") + np.arange(960)},
    }.get(leak, {})
    columns = {f"x{at}": values for at, values in enumerate(x.T.round(4))}
    data = table(**more, **columns, y=rng.integers(2, size=960)[owner])
    assert accuracy(data, split="validation") < 0.65


def test_a_wild_cell_ruins_neither_classes_nor_numbers(table):
    a = np.random.default_rng(0).normal(size=200).round(3)
    wild = np.where(np.arange(200) % 70 == 0, 999999, a)
    assert accuracy(table(a=wild, y=a > 0), split="validation") > 0.95
    t = trainer(LINEAR, table(a=wild, y=5 * a))
    assert first_layer(t.build(0, t.fit(0).weights))[0][0, 0] == pytest.approx(5, abs=0.1)


def test_each_row_is_answered_by_the_member_that_never_saw_it(table):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(6, 150)).round(3)
    data = table(**dict(zip("abcdef", x, strict=True)), y=rng.integers(2, size=150))
    t = trainer(MLP, data, hidden=[128], epochs=60)
    trained = t.fit(0)
    assert outcome(t, trained, "train").accuracy > 0.95
    assert outcome(t, trained, "validation").accuracy < 0.65
    assert len(outcome(t, trained, "validation").predicted) == len(data.train.y)
    for trainee in t.trainees:  # and its scaling never saw it either
        own = data.train.x[trainee.fold.train]
        np.testing.assert_allclose(trainee.steps["center"], own.mean(0))
    members = t.build(0, trained.weights)
    each = [member.answers(member.scores(data.test.x)) for member in members]
    np.testing.assert_allclose(t.measure(members, "test").answers, np.mean(each, 0), atol=1e-6)


def test_all_folds_stop_at_the_epoch_with_the_least_out_of_fold_loss(table):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 200)).round(3)
    t = trainer(MLP, table(a=a, b=b, y=a + rng.normal(size=200) > 0))
    trained = t.fit(0)
    least = min(row["validation_loss"] for row in trained.curve)
    _, y, answers = t.measure(t.build(0, trained.weights), "validation")
    assert metrics.log_loss(y, answers) == pytest.approx(least, rel=1e-5)


def test_in_time_no_member_is_judged_on_its_past_and_the_model_has_every_row(table):
    days, a = np.arange(300), np.random.default_rng(0).normal(size=300).round(3)
    data = table(day=np.datetime64("2020-01-01") + days, a=a, y=days + a)
    *judges, final = (trainee.fold for trainee in trainer(LINEAR, data).trainees)
    assert [fold.train.max() < fold.held.min() and not fold.votes for fold in judges] == [True] * 5
    assert (final.votes, final.train) == (True, slice(None))


@pytest.mark.parametrize("model", ["least_squares", "mlp_scratch", "mlp_sequential"])
def test_a_linear_model_of_numbers_finds_the_least_squares_line(model, table):
    rng = np.random.default_rng(0)
    a, b = rng.normal(0, [[1], [50]], (2, 400)).round(3)
    data = table(a=a, b=b, y=(1e6 + 300 * a - 2 * b + rng.normal(0, 20, 400)).round(2))
    t = trainer({"model": model} | ({} if model == "least_squares" else {"hidden": []}), data)
    w, bias = first_layer(t.build(0, t.fit(0).weights))
    exact = LinearRegression().fit(*data.train)
    assert [*w[0], bias[0] - 1e6] == pytest.approx(
        [*exact.coef_, exact.intercept_ - 1e6], 0.02, 0.7
    )


@pytest.mark.parametrize(
    "entry",
    [{"model": "rosenblatt_primal"}, {"model": "sigmoid_unit"}, MLP | {"loss": "cross_entropy"}],
)
def test_a_model_of_classes_refuses_numbers(entry, table):
    with pytest.raises(LabError, match="tells classes apart"):
        trainer(entry, table(a=np.arange(50) % 7, y=np.arange(50) / 3))


def test_the_interval_holds_nine_in_ten_new_targets_where_errors_are_small_or_large(table):
    rng = np.random.default_rng(0)
    a = rng.uniform(1, 5, 23_000).round(3)
    y = a * rng.lognormal(0, 0.15, len(a))
    t = trainer(MLP, table(a=a[:3000], y=y[:3000].round(4)))
    (done,) = train_seeds(t)
    answers = averaged(t.build(0, done.trained.weights), a[3000:, None])
    low, high = interval(answers, done.calibration).T
    inside = (low <= y[3000:]) & (y[3000:] <= high)
    assert 0.88 < inside.mean() < 0.92
    assert all(0.86 < inside[(a[3000:] > 3) == large].mean() < 0.94 for large in (False, True))


def houses(count, seed=0):
    rng = np.random.default_rng(seed)
    size, age, noise = rng.normal(size=(count, 3)).T.round(3)
    price = (200_000 + 30_000 * size - 10_000 * age + 8_000 * noise).round(2)
    return {
        "size": size,
        "age": age,
        "price": price,
        "sold": np.where(size + noise > 1, "yes", "no"),
    }


@pytest.fixture(scope="module")
def _market(tmp_path_factory):
    files = {
        "sold": {"path": "houses.csv", "target": "sold", "ignore": ["price"]},
        "price": {"path": "houses.csv", "target": "price", "ignore": ["sold"], "test_share": 0},
    }
    runs = {name: {"dataset": name, **LINEAR, "seeds": [0, 1, 2]} for name in files}
    lab = Workbench.new(tmp_path_factory.mktemp("market") / "lab", {"files": files, "runs": runs})
    lab.write("houses.csv", text(**houses(400)))
    assert "test RMSE" in lab.make()
    lab.commit("Houses")
    return lab


@pytest.fixture
def market(_market, tmp_path):
    return _market.copy(tmp_path / "lab")


def predict(lab, *arguments):
    rows = list(csv.DictReader(io.StringIO(lab.cli("predict", *arguments, only_stdout=True))))
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def test_numbers_go_through_predict_export_report_and_history(market):
    found = predict(market, "price", "houses.csv", "--only", "validation", "--keep", "price")
    assert list(found) == ["price", "prediction", "low", "high"]
    actual, predicted = (found[name].astype(float) for name in ("price", "prediction"))
    record = json.loads(market.lab.record("price").read_text())["splits"]["validation"]
    assert record["squared_error"][0] == pytest.approx(
        metrics.mean_squared_error(actual, predicted), 1e-5
    )
    scores = market.metrics("price")["validation"]
    assert "test" not in market.metrics("price")
    assert (scores["rows"], scores["baseline"]["rmse"]) == (400, pytest.approx(actual.std(), 1e-4))
    assert scores["r2"] == pytest.approx(metrics.r2_score(actual, predicted), abs=0.002)
    assert scores["mae"] == pytest.approx(metrics.mean_absolute_error(actual, predicted), 0.01)

    market.cli("export", "price", "--inputs", "matrix")
    x = np.column_stack([houses(400)[name] for name in ("size", "age")]).astype(np.float32)
    outputs = onnx_session(market.root / "price.onnx").run(None, {"input": x})
    expected = np.array(list(predict(market, "price", "houses.csv").values()), float)
    np.testing.assert_allclose(outputs, expected, rtol=1e-5)
    assert "validation RMSE" in market.cli("history", "price")
    market.cli("report")
    assert "RMSE" in market.lab.report.read_text()
    drawn = {path.stem for path in market.root.glob("figures/*/*.png")}
    assert {"predicted", "residuals", "roc", "precision_recall", "calibration"} <= drawn
    market.run("dvc", "plots", "show")


def test_a_threshold_is_a_number_or_a_wish_met_on_out_of_fold_rows(market):
    held = "sold", "houses.csv", "--only", "validation", "--keep", "sold", "--threshold"
    found = predict(market, *held, "0.2")
    assert ((found["prediction"] == "yes") == (found["probability_yes"].astype(float) >= 0.2)).all()
    for wish, score in (("recall", metrics.recall_score), ("precision", metrics.precision_score)):
        found = predict(market, *held, f"{wish}=0.8")
        assert 0.8 <= score(found["sold"], found["prediction"], pos_label="yes") < 0.85
    assert "two classes" in market.cli(
        "predict", "price", "houses.csv", "--threshold", 0.5, fails=True
    )


def test_other_columns_and_more_rows_compare_and_other_rows_say_why_not(market):
    rows = houses(500)
    market.write("houses.csv", text(**{name: rows[name] for name in ("sold", "age", "price")}))
    market.make()
    sold, price = market.json("compare")
    assert [(c["metric"], c["verdict"]) for c in (sold, price)] == [
        ("log_loss", "worse"),
        ("rmse", "worse"),
    ]
    assert (price["shared_rows"], price["split"]) == (400, "validation")
    assert "accuracy: " in market.cli("compare")
    assert market.verdicts("--metric", "auc", "--run", "sold") == {"sold": "worse"}
    market.write("houses.csv", text(**{name: cells[::-1] for name, cells in houses(400).items()}))
    market.make("RUN=sold")
    (sold,) = market.json("compare", "--run", "sold")
    assert sold["verdict"] == "incomparable"
    assert all(words in sold["reason"] for words in ("reordered", "compare --runs"))


def test_a_sweep_is_judged_out_of_fold_and_applies_only_a_clear_gain(market):
    before = market.lab.params.read_text()
    assert "Nothing was changed" in market.cli(
        "sweep", "price", "--set", "lr=0.01,0.012", "--apply"
    )
    assert market.lab.params.read_text() == before
    found = market.json("sweep", "price", "--set", "lr=1e-6,0.01")
    best, worst = found["trials"]
    assert (found["metric"], best["settings"], worst["standing"]) == ("rmse", {"lr": 0.01}, "worse")
    assert best["mean"] == pytest.approx(market.metrics("price")["validation"]["rmse"], 1e-5)


def test_in_time_guessing_knows_the_past_and_on_the_test_rows_has_hindsight(table, tmp_path):
    y, days = np.arange(600.0), np.datetime64("2020-01-01") + np.arange(600)
    t = trainer(LINEAR, table(day=days, y=y))
    write_outcomes(tmp_path / "o.npz", t, train_seeds(t), {})
    before = np.repeat(np.arange(80, 480, 80), 80)  # six stretches, of which five are validated
    outcomes = Archive(tmp_path / "o.npz")
    np.testing.assert_allclose(outcomes["validation"]["guess"][:, 0], (before - 1) / 2)
    assert outcomes["test"]["guess"] == y[480:].mean()  # which no other constant could beat


def test_the_interval_holds_nine_in_ten_later_targets_where_the_level_wanders(table):
    rng, days, covered = np.random.default_rng(0), np.datetime64("2020-01-01") + np.arange(300), []
    for _ in range(20):
        x, steps, error = rng.normal(size=(3, len(days))).round(3)
        y = (3 * x + 0.6 * steps.cumsum() + error).round(3)
        data = table({"time": "day", "ignore": ["day"]}, day=days, x=x, y=y)
        t = trainer(LINEAR, data, lr=0.1, epochs=8)
        (done,) = train_seeds(t)
        _, truth, answers = done.outcomes["test"]
        low, high = interval(answers, done.calibration).T
        covered.append(np.mean((low <= truth) & (truth <= high)))
        assert done.calibration["covered"] == covered[-1]
    assert 0.8 < np.mean(covered) < 0.96
