"""A model file away from any lab, and the ONNX graph with named columns."""

import csv
import io
import json

import numpy as np
import onnx
import pandas as pd
import pytest
from click.testing import CliRunner
from labs import onnx_session

from perceptlab import Classifier, Regressor, load
from perceptlab.base.npz import write_archive
from perceptlab.cli import export, predict
from perceptlab.errors import LabError
from perceptlab.exporting import dates, export_onnx
from perceptlab.exporting.nodes import Nodes, Value

PLACES = ["Straße", "Pro plus", "Премиум", "café", "2", "a.b (c)", "x|y", ""]

pytestmark = pytest.mark.filterwarnings("ignore:.*training (never )?saw")  # as the rows intend


def orders(count=300, seed=0):
    rng = np.random.default_rng(seed)
    at = np.datetime64("2022-01-01T00:00") + rng.integers(10**6, size=count).astype("m8[m]")
    x = pd.DataFrame({"at": at.astype(str), "place": rng.choice(PLACES, count)})
    x["low"] = np.where(rng.random(count) < 0.1, np.nan, rng.integers(99, size=count) / 4)
    x["is new"] = rng.random(count) < 0.5
    return x, x["low"].fillna(3) + 9 * (x["place"] == "café") + rng.normal(size=count)


def awkward():
    x, _ = orders(40, seed=1)
    places = ["STRASSE", "straße", " pro   PLUS ", "ПРЕМИУМ", "CAFE\u0301", "2.0", "aXb (c)", "N/A"]
    times = ["2023-02-28", "2024-02-29 23:59:59.5", "", "NA", "1969-12-31T23:00", "2023-03-01"]
    x.loc[:7, "place"], x.loc[:5, "at"] = places, times
    return x


def run_graph(content, x):
    session = onnx_session(content)
    inputs = json.loads(session.get_modelmeta().custom_metadata_map["inputs"])
    types = {i.name: object if "string" in i.type else np.float32 for i in session.get_inputs()}
    found = session.run(None, {name: x[c].to_numpy(types[name]) for c, name in inputs.items()})
    return dict(zip((output.name for output in session.get_outputs()), found, strict=True))


@pytest.fixture(scope="module")
def classifier():
    x, y = orders()
    return Classifier(hidden=[16], steps=60, epochs=2, folds=2).fit(x, np.where(y > 13, "Hi", "lo"))


@pytest.fixture
def away(classifier, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    classifier.save("model.npz")
    return tmp_path


def cli(module, *arguments):
    return CliRunner().invoke(module.command, arguments, catch_exceptions=False)


def test_the_file_alone_predicts(classifier, away):
    awkward().to_csv("new.csv", index=False)
    rows = list(csv.DictReader(io.StringIO(cli(predict, "model.npz", "new.csv").stdout)))
    assert [row["prediction"] for row in rows] == classifier.predict(awkward()).tolist()
    chances = [float(row["probability_Hi"]) for row in rows]
    np.testing.assert_allclose(chances, classifier.predict_proba(awkward())[:, 0], atol=1e-6)
    assert sorted(path.name for path in away.iterdir()) == ["model.npz", "new.csv"]


def test_a_foreign_or_damaged_file_is_named(away):
    whole = (away / "model.npz").read_bytes()
    (away / "short.npz").write_bytes(whole[: len(whole) // 2])
    (away / "flipped.npz").write_bytes(whole[:200] + bytes([whole[200] ^ 1]) + whole[201:])
    (away / "rows.csv").write_text("a,b\n1,2\n")
    np.savez("foreign.npz", x=np.zeros(3))
    np.savez("namesake.npz", about=np.arange(3))
    write_archive(away / "data.npz", {}, {})
    write_archive(away / "later.npz", {"format": 99}, {})
    for name, message in {
        "short.npz": "is damaged.*Copy the model again",
        "flipped.npz": "is damaged.*Copy the model again",
        "rows.csv": "is damaged.*Copy the model again",
        "foreign.npz": "was not written by perceptlab",
        "namesake.npz": "was not written by perceptlab",
        "data.npz": "is not a model",
        "later.npz": "has format 99",
        "absent.npz": "does not exist",
    }.items():
        with pytest.raises(LabError, match=f"{name} {message}"):
            load(name)


def test_a_table_net_takes_its_columns_by_name(classifier, away):
    (away / "model.onnx").write_bytes(b"\x08\x0a`input` is float32 [rows, 7]: an earlier export")
    assert 'string, "" if missing: place' in cli(export, "model.npz").stdout
    content = (away / "model.onnx").read_bytes()
    onnx.checker.check_model(content, full_check=True)
    found, expected = run_graph(content, awkward()), load("model.npz").predict(awkward())
    assert np.count_nonzero(expected.source.x[:, 4] < 0) == 1  # only aXb (c) is unseen
    assert found["label"].tolist() == expected.labels
    np.testing.assert_allclose(found["probabilities"], expected.probabilities, atol=1e-5)
    with pytest.raises(Exception, match="at takes dates written as 2024-12-31"):
        run_graph(content, awkward().assign(at="01/02/2024"))

    assert "`input` is float32 [rows, 7]" in cli(export, "model.npz", "--inputs", "matrix").stdout
    matrix = {"input": expected.source.x.astype(np.float32)}
    (labels,) = onnx_session("model.onnx").run(["label"], matrix)
    assert labels.tolist() == expected.labels


@pytest.mark.parametrize("options", [{"steps": 60}, {"model": "mlp_scratch"}])
def test_any_model_of_numbers_can_take_columns(options):
    model = Regressor(hidden=[8], epochs=2, folds=2, **options).fit(*orders())
    exported = export_onnx(model.model_, "columns")
    assert "low_ (for low)" in exported.description
    found = run_graph(exported.content, awkward())
    np.testing.assert_allclose(found["prediction"], model.predict(awkward()), atol=1e-3)
    ends = np.column_stack([found["low"], found["high"]])
    np.testing.assert_allclose(ends, model.predict_interval(awkward()), atol=1e-3)


def test_dates_agree_with_the_calendar():
    moments = pd.date_range("1895-01-01", "2105-01-01", freq="1831min", tz="UTC")
    texts = [t.isoformat() for t in moments[::2].tz_convert("Etc/GMT+5")]
    texts += [t.isoformat(" ") for t in moments[1::2].tz_convert("Etc/GMT-9")]
    moments = moments[::2].append(moments[1::2])
    nodes, helper = Nodes("n"), onnx.helper
    days = dates.days(text := Value(nodes, "text"), text.matches(""), "text")
    wanted = [days, *(dates.part(days, name) for name in ("month", "weekday", "hour"))]
    inputs = [helper.make_tensor_value_info("text", onnx.TensorProto.STRING, ["rows"])]
    outputs = [helper.make_empty_tensor_value_info(value.name) for value in wanted]
    graph = helper.make_graph(nodes.nodes, "dates", inputs, outputs, nodes.constants.values())
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)], ir_version=10)
    found = onnx_session(model.SerializeToString()).run(None, {"text": texts})
    seconds = moments.as_unit("s").asi8
    expected = [seconds / 86400, moments.month - 1, moments.day_of_week, moments.hour]
    np.testing.assert_array_equal(found, expected)


def test_trees_are_handed_over_as_a_file_and_not_as_a_graph(away):
    trees = Regressor("boosted_trees", folds=2).fit(*orders())
    trees.save("trees.npz")
    found = load("trees.npz").predict(awkward()).values
    np.testing.assert_array_equal(found, trees.predict(awkward()))
    assert trees.score(*orders(seed=2)) > 0.8
    refusal = cli(export, "trees.npz").stderr
    assert "cannot be exported: boosted_trees has no ONNX form" in refusal
    assert not (away / "trees.onnx").exists()
