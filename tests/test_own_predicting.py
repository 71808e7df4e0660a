"""add, make, predict and export, as an engineer would use them."""

import csv
import io
import json

import numpy as np
import pytest
from labs import LESSONS, Workbench, onnx_session, stages_run
from PIL import Image
from tables import HEADER, as_text, customers

from perceptlab.exporting import export_onnx
from perceptlab.saved import load

ROWS = [[*row[:7], {"yes": "=left", "no": "Stayed"}[row[7]]] for row in customers(1000)]
FILE = "My Customers [1].csv"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    lab = Workbench.new(tmp_path_factory.mktemp("shop") / "lab")
    lab.write(FILE, as_text(ROWS))
    lab.cli("add", FILE, "--target", "churned", "--name", "customers")
    lab.set("rule", dataset="customers", model="rosenblatt_primal")
    assert "left out (identifier): customer_id" in lab.make()
    lab.commit("Customers")
    return lab


def predict(lab, *arguments):
    return list(csv.DictReader(io.StringIO(lab.cli("predict", *arguments, only_stdout=True))))


def test_add_only_adds_lines_and_a_refusal_writes_nothing(tmp_path):
    lab = Workbench.new(tmp_path / "lab", lessons=True)
    before = lab.lab.params.read_text()
    lab.write("Données 2024.csv", as_text(ROWS))
    assert "Did you mean churned?" in lab.cli(
        "add", "Données 2024.csv", "--target", "churn", fails=True
    )
    assert lab.lab.params.read_text() == before
    lab.cli("add", "Données 2024.csv", "--target", "churned")
    kept = [line for line in lab.lab.params.read_text().splitlines() if "donnees_2024" not in line]
    assert kept == before.replace("files: {}", "files:").splitlines()
    assert "already" in lab.cli("add", "Données 2024.csv", "--target", "churned", fails=True)


def test_the_mlp_beats_the_linear_baseline_and_no_data_is_in_git(shop):
    assert shop.metrics("customers")["test"]["accuracy"] > 0.9
    assert shop.verdicts("--runs", "customers_linear", "customers") == {"customers": "better"}
    history = shop.run("git", "log", "-p").lower()
    assert not any(cell in history for cell in ("c0001", "pro plus", "called on line"))


@pytest.mark.parametrize("run", ["customers", "rule"])
def test_predict_on_the_test_rows_gives_exactly_the_evaluated_accuracy(shop, run):
    rows = predict(shop, run, FILE, "--only", "test", "--keep", "churned", "--seed", 2)
    evaluated = json.loads(shop.lab.record(run).read_text())["splits"]["test"]["accuracy"][2]
    assert np.mean([row["prediction"] == row["churned"] for row in rows]) == evaluated
    assert {row["prediction"] for row in rows} == {"'=left", "Stayed"}
    assert ("probability_Stayed" in rows[0]) == (run == "customers")


def test_predict_matches_columns_by_name_and_copes_with_the_unseen(shop, tmp_path):
    expected = load("customers", shop.root).predict(shop.root / FILE)
    new = [row[5:0:-1] for row in ROWS[:30]]  # other order, and no target or identifier
    new.append([None, None, None, "brand new", None])
    (tmp_path / "new.csv").write_text(
        as_text(new, [name.upper() for name in HEADER[5:0:-1]], delimiter=";")
    )
    rows = predict(shop, "customers", tmp_path / "new.csv")
    assert [row["prediction"].lstrip("'") for row in rows[:30]] == expected.labels[:30]
    chances = np.array([list(row.values())[1:] for row in rows], float)
    np.testing.assert_allclose(chances[:30], expected.probabilities[:30], atol=1e-5)
    assert chances[30].sum() == pytest.approx(1, abs=1e-5)
    said = shop.cli("predict", "customers", tmp_path / "new.csv")
    assert "seed 0" in said
    assert "plan: 1 rows have a category that training never saw" in said
    assert "filled gaps in" in said
    (tmp_path / "few.csv").write_text("plan,spend\nbasic,3\n")
    assert "joined, visits, active" in shop.cli(
        "predict", "customers", tmp_path / "few.csv", fails=True
    )


def test_editing_the_file_retrains_and_until_then_the_model_is_refused(shop, tmp_path):
    lab = shop.copy(tmp_path / "lab")
    assert "identical" in lab.cli("verify", "HEAD", "--run", "rule")
    lab.write(FILE, as_text(ROWS[:900]))
    assert f"out of date: {FILE} changed" in lab.cli("predict", "rule", FILE, fails=True)
    assert len(predict(lab, "rule", FILE, "--allow-stale")) == 900
    assert "no longer the data" in lab.cli("verify", "HEAD", "--run", "rule", fails=True)
    assert {"read@customers", "train@rule"} <= stages_run(lab.run("dvc", "repro", "evaluate@rule"))
    assert lab.verdicts("--run", "rule") == {"rule": "inconclusive"}  # on the rows that both have


def test_leaving_a_column_out_can_be_judged(shop, tmp_path):
    lab = shop.copy(tmp_path / "lab")
    with lab.params() as params:
        params["files"]["customers"]["ignore"] = ["plan"]
    lab.make("RUN=customers")
    assert lab.verdicts("--run", "customers") == {"customers": "worse"}


def test_a_hand_written_entry_with_a_test_file(empty):
    empty.write("a.csv", as_text(ROWS[:200]))
    empty.write("b.csv", as_text(ROWS[200:300]))
    with empty.params() as params:
        params["files"] = {"own": {"path": "a.csv", "test": "b.csv", "target": "churned"}}
        params["runs"], params["figures"] = (
            {"rule": {"dataset": "own", "model": "rosenblatt_primal"}},
            {},
        )
    empty.run("dvc", "repro")
    assert ".csv" not in empty.run("git", "status", "--porcelain")
    empty.write("b.csv", as_text(ROWS[200:350]))
    assert "train@rule" in stages_run(empty.run("dvc", "repro"))
    (empty.root / "b.csv").unlink()
    assert "b.csv does not exist" in empty.make(fails=True)
    assert empty.lab.record("rule").exists()


def assert_onnx_agrees(content, expected):
    session = onnx_session(content)
    names = [output.name for output in session.get_outputs()]
    found = dict(
        zip(names, session.run(None, {"input": expected.source.x.astype(np.float32)}), strict=True)
    )
    assert found["label"].tolist() == expected.labels
    if expected.probabilities is not None:
        np.testing.assert_allclose(found["probabilities"], expected.probabilities, atol=1e-4)
    return session.get_modelmeta().custom_metadata_map


@pytest.mark.parametrize("run", ["customers", "rule"])
def test_an_exported_table_model_predicts_the_same(shop, run, tmp_path):
    shop.cli("export", run, "--inputs", "matrix", "-o", tmp_path / "model.onnx")
    content = (tmp_path / "model.onnx").read_bytes()
    described = assert_onnx_agrees(content, load(run, shop.root).predict(shop.root / FILE))
    assert json.loads(described["classes"]) == ["=left", "Stayed"]
    assert json.loads(described["columns"])[3]["categories"] == ["", "basic", "pro plus", "премиум"]
    assert b"site-packages" not in content


@pytest.fixture(scope="module")
def wardrobe(tmp_path_factory, fashion):
    run = {"dataset": "fashion", "model": "mlp_sequential", "seeds": [0], "epochs": 2, "lr": 0.003}
    run |= {"resize": 20, "power": 0.5, "inputs": "whiten", "whiten_epsilon": 1.0}
    datasets = {"fashion": LESSONS["datasets"]["fashion"] | {"mirrors": []}}
    lab = Workbench.new(
        tmp_path_factory.mktemp("wardrobe") / "lab",
        {"datasets": datasets, "runs": {"mlp": run}, "figures": {}},
    )
    lab.make()
    return lab


def test_images_give_the_evaluated_accuracy_and_export_the_same(wardrobe, fashion):
    model = load("mlp", wardrobe.root)
    labels = model.predict(fashion.test.x).labels
    assert np.mean(np.array(labels) == np.array(fashion.classes)[fashion.test.y]) == model.score
    assert_onnx_agrees(export_onnx(model).content, model.predict(fashion.test.x[:300]))


def test_dark_on_light_uncropped_photos_are_brought_to_the_training_form(
    wardrobe, fashion, tmp_path
):
    """The photos are made from test images: enlarged, off centre, on unevenly lit paper."""
    rng, (x, y) = np.random.default_rng(0), fashion.test.take(slice(150))
    for folder in ("photos", "plain"):
        (tmp_path / folder).mkdir()
    for at, image in enumerate(x):
        ink = Image.new("L", (400, 300))
        ink.paste(Image.fromarray(image).resize((168, 168)), tuple(rng.integers(10, 120, 2)))
        paper = np.linspace(205, 235, 400)[:, None] * [1, 0.97, 0.9] + rng.normal(
            0, 1.5, (300, 400, 3)
        )
        photo = paper * (1 - 0.8 * np.asarray(ink)[..., None] / 255)
        Image.fromarray(photo.astype(np.uint8)).save(tmp_path / f"photos/{at:03}.JPG", quality=90)
        Image.fromarray(image).save(tmp_path / f"plain/{at:03}.png")
    plain = load("mlp", wardrobe.root).predict(tmp_path / "plain")
    np.testing.assert_array_equal(plain.source.x, x)
    rows = predict(wardrobe, "mlp", tmp_path / "photos", "--show", tmp_path / "seen.png")
    truth = np.array(fashion.classes)[y]
    assert (
        np.mean(truth == [row["prediction"] for row in rows])
        > np.mean(truth == plain.labels) - 0.08
    )
    assert rows[7]["file"].endswith("007.JPG")
    assert Image.open(tmp_path / "seen.png").width > 500
    assert (
        predict(wardrobe, "mlp", tmp_path / "photos/007.JPG")[0]["prediction"]
        == rows[7]["prediction"]
    )
