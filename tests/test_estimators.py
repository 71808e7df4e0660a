"""Classifier and Regressor, as a scikit-learn user would meet them."""

import copy
import datetime
import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from tables import HEADER, as_text, customers

from perceptlab import Classifier, Regressor, load
from perceptlab.base.npz import Archive
from perceptlab.lab.pipeline.planning import Planner
from perceptlab.lab.stages.read import read_own_data
from perceptlab.lab.stages.train import train_run

QUICK = {"hidden": [16], "steps": 60, "epochs": 2, "folds": 2, "lr": 0.03}
ROWS = customers()
Y = [row[-1] for row in ROWS]


def polars_frame(rows=ROWS):
    return pl.DataFrame([row[:-1] for row in rows], HEADER[:-1], orient="row")


def pandas_frame(rows=ROWS):
    return pd.DataFrame([row[:-1] for row in rows], columns=HEADER[:-1])


def blobs(count=120):
    x = np.random.default_rng(0).normal(size=(count, 3))
    return x, np.digitize(x[:, 0], [-0.5, 0.5])


@pytest.fixture(scope="module")
def fitted():
    return Classifier(**QUICK).fit(pandas_frame(), Y)


@pytest.mark.parametrize("kind", [Classifier, Regressor])
def test_scikit_learns_own_checks_pass(kind):
    results = check_estimator(kind(**QUICK), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize(
    ("kind", "target", "run"),
    [
        (Classifier, "churned", {"model": "table_net", "steps": 40, "epochs": 2}),
        (Regressor, "spend", {"model": "mlp_scratch", "hidden": [8], "epochs": 3}),
    ],
)
def test_the_model_is_the_pipelines(kind, target, run, empty):
    empty.write("t.csv", as_text(ROWS))
    data, run = {"seed": 3, "test_share": 0.1, "ignore": ["active"]}, {**run, "seeds": [7]}
    with empty.params() as params:
        params["files"] = {"t": {"path": "t.csv", "target": target, **data}}
        params["runs"] = {"t": {"dataset": "t", **run}}
    lab, planner = empty.lab, Planner(empty.lab)
    read_own_data(lab, "t", planner.own_file("t"))
    train_run(lab, "t", planner.run("t", params["runs"]["t"]), quiet=True)

    x = pl.DataFrame(ROWS, HEADER, orient="row")
    kind(**run, **data).fit(x.drop(target), x[target]).save(empty.root / "mine.npz")
    with np.load(lab.model("t")) as theirs, np.load(empty.root / "mine.npz") as mine:
        assert len(theirs.files) > 20
        assert theirs.files == mine.files
        for name in set(theirs.files) - {"about"}:
            np.testing.assert_array_equal(mine[name], theirs[name])
    from_frame, from_file = map(load("t", empty.root).predict, (x, empty.root / "t.csv"))
    np.testing.assert_array_equal(from_frame.source.x, from_file.source.x)


def test_every_kind_of_frame_reads_the_same(fitted):
    expected = fitted.predict_proba(pandas_frame())
    assert fitted.score(pandas_frame(), Y) > 0.85
    assert "left out (identifier): customer_id" in fitted.notes_
    typed = {"joined": "M8[ns]", "plan": "category", "visits": "Int64", "active": "boolean"}
    for frame in (
        polars_frame(),
        polars_frame().cast({"plan": pl.Categorical, "joined": pl.Datetime}),
        pandas_frame().astype(typed),
        pandas_frame().astype(object),
        pandas_frame().to_numpy(),
        pandas_frame()[HEADER[5:0:-1]].assign(extra=[{}] * len(ROWS)),
    ):
        np.testing.assert_array_equal(fitted.predict_proba(frame), expected)


def test_a_row_means_the_same_alone(fitted):
    rows = [*ROWS[:6], [None] * 8, [*ROWS[0][:2], "new plan", *ROWS[0][3:]]]
    together = fitted.model_.read(pandas_frame(rows)).x
    for frame in (pandas_frame, polars_frame):
        alone = [fitted.model_.read(frame([row])).x[0] for row in rows]
        np.testing.assert_array_equal(alone, together)


def test_a_prediction_is_the_same_alone_to_the_last_digit():
    x, _ = blobs(600)
    model = Regressor(steps=40, epochs=1, folds=2).fit(x, x[:, 0] * x[:, 1])
    alone = [model.predict(row[None])[0] for row in x[::23]]
    np.testing.assert_array_equal(alone, model.predict(x)[::23])


def test_zones_durations_codes_and_a_last_gap():
    rng, start = np.random.default_rng(0), datetime.datetime(2024, 1, 1, tzinfo=datetime.UTC)
    waits = [datetime.timedelta(hours=int(hours)) for hours in rng.integers(1, 999, 60)]
    x = pd.DataFrame({"at": [start + wait for wait in waits], "wait": waits})
    x["zip"] = pd.Categorical(rng.choice([1010, 8020, 5020], 60))
    model = Regressor(**QUICK).fit(x, rng.normal(size=60)).model_
    stored = model.read(x).x
    assert model.about["columns"][-1]["categories"] == ["", "1010", "5020", "8020"]
    assert stored[0, 0] == pytest.approx((start + waits[0]).timestamp() / 86400, abs=1e-9)
    assert stored[0, -2] == waits[0].total_seconds() / 3600  # as 1:30:00 in a file is
    tokyo = pl.DataFrame({"at": list(x["at"]), "wait": waits, "zip": x["zip"].to_list()})
    tokyo = tokyo.with_columns(pl.col("at").dt.convert_time_zone("Asia/Tokyo"))
    np.testing.assert_array_equal(model.read(tokyo).x, stored)
    one = Regressor(**QUICK).fit(x[["zip"]], rng.normal(size=60))
    assert one.predict(pd.DataFrame({"zip": [1010, None, None]})).shape == (3,)


@pytest.mark.parametrize(
    "labels", [[10, 9, -1], ["b", "NA", "B"], ["10", "9", "?"], [True, False, False], [2.0, 1, 0]]
)
def test_labels_keep_their_values_and_type(labels):
    x, codes = blobs()
    x, y = pd.DataFrame(x, columns=["a", "y", "c"]), np.array(labels)[codes]
    with pytest.warns(UserWarning, match="a alone gives the target away"):
        model = Classifier(**QUICK).fit(x, y)
    assert model.classes_.tolist() == sorted(set(labels))
    assert model.predict(x).dtype == y.dtype
    assert model.score(x, y) > 0.9
    assert (model.classes_[model.predict_proba(x).argmax(1)] == model.predict(x)).all()


def test_pipelines_and_searches():
    x, _ = blobs()
    y = x[:, 0] * x[:, 1]
    pipeline = make_pipeline(StandardScaler(), Regressor(**QUICK))
    assert cross_val_score(pipeline, x, x[:, 0] + x[:, 1], cv=2).min() > 0.8
    search = GridSearchCV(
        pipeline, {"regressor__bins": np.array([4]), "regressor__lr": [1e-6, 0.03]}
    )
    search.set_params(cv=2, error_score="raise").fit(x, y)
    best = search.best_estimator_[-1]
    assert (best.lr, clone(best).bins, best.model_.recipe.options.bins) == (0.03, 4, 4)
    assert "bins" in best._repr_html_()
    low, high = best.predict_interval(x).T
    assert (low < best.predict(x)).all() and (best.predict(x) < high).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hiden": [4]}, "Did you mean hidden"),
        ({"fold": 3}, "Did you mean folds"),
        ({"model": "tablenet"}, "Did you mean table_net"),
        ({"lr": -1}, "Classifier.lr: -1 will not do"),
        ({"group": "plam"}, "Did you mean plan"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        Classifier(**options).fit(pandas_frame(), Y)


def test_wrong_input_is_named(fitted):
    with pytest.raises(ValueError, match="lacks columns that the model needs: plan"):
        fitted.predict(pandas_frame().drop(columns="plan"))
    with pytest.raises(ValueError, match="data row 1, column 'spend': 'lots'"):
        fitted.predict(pandas_frame().assign(spend="lots"))
    with pytest.raises(ValueError, match="None in 1 rows"):
        Classifier().fit(pandas_frame(), [None, *Y[1:]])


def test_copies_go_through_the_model_file(fitted, tmp_path):
    assert b"torch" not in pickle.dumps(fitted)
    for twin in (pickle.loads(pickle.dumps(fitted)), copy.deepcopy(fitted)):
        np.testing.assert_array_equal(*(m.predict_proba(polars_frame()) for m in (twin, fitted)))
    fitted.save(tmp_path / "m.npz")
    assert Archive(tmp_path / "m.npz").about["seeds"] == [0]
    assert load(tmp_path / "m.npz").predict(polars_frame()).labels == list(
        fitted.predict(polars_frame())
    )


@pytest.mark.parametrize("options", [QUICK, {"model": "mlp_scratch", "epochs": 2}])
def test_no_global_state_changes(options):
    def state():
        generators = torch.get_rng_state().tolist(), np.random.get_state()[1].tolist()
        return torch.get_num_threads(), torch.is_grad_enabled(), generators, dict(os.environ)

    x, y = blobs()
    usual = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        before = state()
        copy.deepcopy(Regressor(**options).fit(x, y + x[:, 1])).predict(x)
        assert state() == before
    finally:
        torch.set_num_threads(usual)


def test_a_bare_script_needs_no_guard_and_no_pandas(tmp_path):
    (tmp_path / "script.py").write_text(f"""
import sys
import perceptlab
assert not {{"numpy", "click", "sklearn"}} & set(sys.modules)
sys.modules["pandas"] = sys.modules["pyarrow"] = None
x = [[at % 7, "abc"[at % 3]] for at in range(63)]
y = [number > 3 or letter == "a" for number, letter in x]
print(perceptlab.Classifier(seeds=[0, 1], **{QUICK}).fit(x, y).predict([[0, "a"], [6, "b"]]))
""")
    output = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True)
    assert output == "[ True  True]\n"
    assert [path.name for path in tmp_path.iterdir()] == ["script.py"]


def test_a_code_that_lost_its_zero_is_known_and_a_new_one_is_a_warning():
    codes = ["02134", "00501", "90210"] * 20
    x, y = pd.DataFrame({"zip": codes}), np.random.default_rng(0).normal(size=60)
    model = Regressor(**QUICK, types={"zip": "category"}).fit(x, y)
    np.testing.assert_array_equal(model.predict(x.astype(int)), model.predict(x))
    with pytest.warns(UserWarning, match="zip: 1 rows have a category that training never saw"):
        model.predict(pd.DataFrame({"zip": [7]}))
