"""params.yaml: what is refused, and in which words."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from labs import LESSONS, ROOT
from ruamel.yaml import YAML

from perceptlab.errors import LabError
from perceptlab.lab.layout import Lab
from perceptlab.lab.pipeline.planning import Planner
from perceptlab.options.runs import LayerOptions

TEXT = (ROOT / "params.yaml").read_text()
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=4,
)


def plan(tmp_path, old="", new=""):
    assert old in TEXT
    (tmp_path / "params.yaml").write_text(TEXT.replace(old, new, 1), "utf-8")
    return Planner(Lab(tmp_path)).plan()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("lr: 0.390625", "lrr: 0.3", ["runs.mlp_scratch.lrr", "Did you mean lr?"]),
        ("lr: 0.390625", "lr: fast", ["runs.mlp_scratch.lr", "number"]),
        ("lr: 0.390625", "lr: 0,39", ["runs.mlp_scratch.lr", "number"]),
        ("lr: 0.390625", "lr: -1", ["runs.mlp_scratch.lr", "greater than 0"]),
        ("lr: 0.390625", "lr: .nan", ["runs.mlp_scratch.lr", "finite"]),
        ("lr: 0.390625", "lr: 1\n    lr: 2", ["line", "duplicate"]),
        ("hidden: [256]", "hidden: 256", ["runs.mlp_scratch.hidden", "list"]),
        ("batch_size: 256", "batch_size: true", ["runs.mlp_scratch.batch_size", "'auto' or 'all'"]),
        ("model: mlp_scratch", "model: mlp_scrach", ["runs.xor_mlp.model", "mean mlp_scratch?"]),
        ("    model: mlp_scratch\n", "", ["runs.xor_mlp.model: missing", "mlp_sequential"]),
        ("activation: relu", "activation: ReLU", ["runs.xor_mlp.activation", "mean relu?"]),
        ("dataset: pair", "dataset: pear", [".dataset", "mean pair?"]),
        ("dataset: pair", "datset: pair", [".datset", "mean dataset?"]),
        ("keep: pocket", "keep: pocket\n    hidden: [3]", ["perceptron_primal.hidden: unknown"]),
        ("seeds: [0, 1, 2, 3, 4]", "seeds: [0, 0]", [".seeds", "once"]),
        ("validation: 0.0", "validation: 0.0\n    patience: 3", [".patience", "validation"]),
        ("train: 150", "train: 200", ["datasets.pair", "test set"]),
        ("[0.3, 0.5, 0.7]", "[0.5, 0.3, 0.7]", ["figures.boundary.levels", "rise"]),
        ("  line: {}", "  lines: {}", ["figures.lines", "mean line?"]),
        ("files: {}", "files:", ["files: {}"]),
        ("files: {}", "file: {}", ["mean files?"]),
        ("files: {}", "files: {xor: {path: a.csv}}", ["xor is in both"]),
        ("files: {}", "files: {a: {path: '${b}.csv'}}", ["files.a.path", "Rename"]),
        ("  xor_mlp:", "  100:", ["runs.100", "rename"]),
        ("  xor_mlp:", "  true:", ["rename"]),
        ("  xor_mlp:", "  a;b:", ["rename"]),
        ("  xor_mlp:", "  xor_mlp: &base", ["anchors"]),
        ("    lr: 0.02", "\tlr: 0.02", ["line", "spaces"]),
    ],
)
def test_a_mistake_is_refused_with_its_key_and_the_fix(old, new, words, tmp_path):
    with pytest.raises(LabError) as refusal:
        plan(tmp_path, old, new)
    assert all(word in refusal.value.message for word in words), refusal.value.message


def test_scientific_notation_is_a_number(tmp_path):
    specs = plan(tmp_path, "lr: 0.390625", "lr: 1e-3").specs
    assert specs[Lab(tmp_path).spec("train", "mlp_scratch")].options["lr"] == 0.001


@given(
    st.sampled_from([*LayerOptions.model_fields, "momentum"]) | st.text("abc_", min_size=1), VALUES
)
def test_any_value_is_kept_as_it_is_or_refused_by_key(key, value):
    try:
        spec = Planner(Lab(ROOT), LESSONS).run("mlp", LESSONS["runs"]["mlp_scratch"] | {key: value})
    except LabError as refusal:
        assert f"runs.mlp.{key}" in refusal.message
    else:
        assert spec.options[key] == value or float(value) == spec.options[key]
        assert not isinstance(value, bool)


def test_dvc_yaml_and_the_layout_name_the_same_files():
    text, lab = (ROOT / "dvc.yaml").read_text(), Lab()
    named = {path.replace("${key}", "x") for path in re.findall(r"- ([\w${}./]+)", text)}
    expected = (
        lab.dataset("x"),
        lab.model("x"),
        lab.outcomes("x"),
        lab.record("x"),
        lab.figures("x"),
    )
    specs = (
        lab.checked,
        lab.installed,
        lab.spec("train", "x"),
        lab.spec("data", "x").parent,
        lab.spec("plot"),
        lab.spec("evaluate"),
    )
    assert set(map(str, expected + specs)) <= named
    assert YAML(typ="safe").load(text)["stages"]["train"]["do"]["params"] == ["runs.${key}"]
