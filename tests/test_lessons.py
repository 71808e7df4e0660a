"""The three lessons, with the real params.yaml, against their known answers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from labs import LESSONS, outcome, trainer
from sklearn.linear_model import Perceptron

from perceptlab.data.dataset import Dataset, Split
from perceptlab.datasets import gaussian_pair, points, spirals
from perceptlab.errors import LabError
from perceptlab.training.batches import Batches
from perceptlab.training.run import train_seeds

RAW = {"inputs": "raw", "epochs": 50, "keep": "last"}


def mean_accuracy(run, data=None):
    t = trainer(run, data)
    return np.mean(
        [outcome(t, trained).accuracy for trained in (seed.trained for seed in train_seeds(t))]
    )


def test_sigmoid_stops_at_the_first_epoch_that_meets_all_three_conditions():
    t = trainer("perceptron_sigmoid")
    assert 1337 in t.options.seeds
    for trained in (seed.trained for seed in train_seeds(t)):
        met = [
            r["epoch"] >= 12 and r["batch_loss"] <= 0.3 and r["batch_change"] <= 0.001
            for r in trained.curve
        ]
        assert met == [False] * (len(met) - 1) + [True]
        assert trained.stopped == "loss settled"
        assert (
            0.98 < outcome(t, trained).accuracy < 0.9965
        )  # 99.38% at best, give or take the sample


def test_sigmoid_says_when_the_cap_or_the_data_ended_it():
    assert trainer("perceptron_sigmoid", epochs=3).fit(0).stopped == "epoch limit"
    assert trainer("perceptron_sigmoid", dataset="xor").fit(0).stopped == "no fresh examples left"


def test_sigmoid_never_sees_a_point_twice():
    import torch

    options = trainer("perceptron_sigmoid").options
    rows = torch.arange(20_000)
    batches = Batches(rows[:, None].float(), rows, options, np.random.default_rng(0))
    seen = [y for number in (1, 2, 3) for _, y in batches.epoch(number)]
    assert [len(y) for y in seen] == [1000] * 15
    assert len(torch.cat(seen).unique()) == 15_000


def test_sigmoid_takes_a_batch_of_one_and_a_sample_of_one_class():
    only_zeros = Split(np.random.default_rng(0).normal(size=(30, 2)), np.zeros(30, int))
    t = trainer(
        "perceptron_sigmoid", Dataset(only_zeros, only_zeros, ["0", "1"]), batch_size=1, lr=0.3
    )
    assert outcome(t, t.fit(0)).accuracy > 0.9


def test_the_pair_data_has_the_known_least_squares_optimum():
    data = gaussian_pair.load(gaussian_pair.Options())
    design = np.column_stack([data.train.x, np.ones(150)])
    optimum = np.linalg.lstsq(design, 2.0 * data.train.y - 1, rcond=None)[0]
    assert optimum == pytest.approx([0.30370, -0.26122, -0.19603], abs=1e-5)


def test_least_squares_reaches_the_known_answer():
    t = trainer("perceptron_least_squares")
    trained = t.fit(0)
    assert [row["epoch"] for row in trained.curve] == list(range(1000, 50_001, 1000))
    last = trained.curve[-1]
    assert [last["w1"], last["w2"], last["b"]] == pytest.approx([0.302, -0.263, -0.181], abs=1e-3)
    assert last["train_loss"] == pytest.approx(0.16098, abs=1e-5)
    assert (outcome(t, trained, "train").accuracy, outcome(t, trained).accuracy) == (148 / 150, 1)


@pytest.mark.parametrize("keep", ["last", "pocket", "averaged"])
@pytest.mark.parametrize("order", ["first_wrong", "fixed"])
@pytest.mark.parametrize("form", ["primal", "dual"])
def test_the_textbook_example(form, order, keep):
    entry = {"model": f"rosenblatt_{form}", "order": order, **RAW, "keep": keep}
    trained = trainer(entry, points.load(points.Options())).fit(0)
    assert (trained.weights[0]["w"].tolist(), trained.weights[0]["b"].tolist()) == ([[1, 1]], [-3])
    assert (trained.curve[-1]["updates"], trained.stopped) == (7, "converged")
    if form == "dual":
        assert trained.weights[0]["alpha"].tolist() == [2, 0, 5]


@pytest.mark.parametrize("keep", ["last", "pocket", "averaged"])
@pytest.mark.parametrize(
    "data", [None, spirals.load(spirals.Options(arms=4, train=200))], ids=["2", "4"]
)
def test_primal_equals_dual(keep, data):
    primal, dual = (
        trainer(f"perceptron_{form}", data, keep=keep).fit(3) for form in ("primal", "dual")
    )
    for ours, theirs in zip(primal.curve, dual.curve, strict=True):
        assert ours == pytest.approx(theirs, rel=1e-5)
    np.testing.assert_allclose(primal.weights[0]["w"], dual.weights[0]["w"])
    x, y = trainer("perceptron_dual", data).trainees[0].splits["train"]
    signed = dual.weights[0]["alpha"] * (1 if data else 2 * y - 1)
    np.testing.assert_allclose(np.atleast_2d(signed) @ x, dual.weights[0]["w"])
    assert primal.stopped == "epoch limit"  # neither set is separable


def test_rosenblatt_agrees_with_scikit_learn():
    t = trainer("perceptron_primal", order="fixed", keep="last", epochs=7)
    x, y = t.trainees[0].splits["train"]
    theirs = Perceptron(shuffle=False, max_iter=7, tol=None).fit(x.astype(float), y)
    weights = t.fit(0).weights[0]
    np.testing.assert_allclose(weights["w"], theirs.coef_)
    np.testing.assert_allclose(weights["b"], theirs.intercept_)


def test_pocket_and_average_match_a_plain_loop():
    t = trainer("perceptron_primal", order="fixed", epochs=4)
    x, y = (
        np.column_stack([t.trainees[0].splits["train"].x, np.ones(150)]),
        2 * t.trainees[0].splits["train"].y - 1,
    )
    w, visited = np.zeros(3), []
    for row in list(range(150)) * 4:
        w = w + y[row] * x[row] * (y[row] * w @ x[row] <= 0)
        visited.append(w)
    assert outcome(t, t.fit(0), "train").accuracy == max(
        np.mean(np.sign(x @ w) == y) for w in visited
    )
    mean = trainer("perceptron_primal", order="fixed", epochs=4, keep="averaged").fit(0).weights[0]
    np.testing.assert_allclose([*mean["w"][0], *mean["b"]], np.mean(visited, axis=0))


@given(
    st.integers(0, 10**6),
    st.integers(1, 6),
    st.floats(0.1, 0.5),
    st.sampled_from(["primal", "dual"]),
)
def test_a_separable_set_converges_within_novikoffs_bound(seed, dimensions, margin, form):
    rng = np.random.default_rng(seed)
    normal = np.append(rng.normal(size=dimensions), 0.1)
    x = np.column_stack([rng.normal(size=(80, dimensions)).astype(np.float32), np.ones(80)])
    distance = x @ normal / np.linalg.norm(normal)
    x, distance = x[abs(distance) >= margin], distance[abs(distance) >= margin]
    if len(x):
        split = Split(x[:, :-1], distance > 0)
        t = trainer(
            {"model": f"rosenblatt_{form}", **RAW, "epochs": 5000},
            Dataset(split, split, ["-", "+"]),
        )
        trained = t.fit(seed)
        assert (trained.stopped, outcome(t, trained).accuracy) == ("converged", 1)
        assert trained.curve[-1]["updates"] <= (x**2).sum(1).max() / margin**2


def test_xor_needs_a_hidden_layer_and_a_non_linearity():
    assert mean_accuracy("xor_mlp") > 0.99
    assert mean_accuracy("xor_perceptron") < 0.76
    assert mean_accuracy("xor_mlp_linear") < 0.76


@pytest.mark.parametrize("run", ["mlp_scratch", "mlp_sequential"])
def test_the_mlp_recipe_on_fashion_mnist(run, fashion):
    t = trainer(run, fashion)
    assert len(t.data.train.y) == 60_000
    for trained in (seed.trained for seed in train_seeds(t)):
        last = trained.curve[-1]
        assert 0.855 < last["train_accuracy"] < 0.87
        assert 0.355 < last["train_loss"] < 0.39  # a true mean
        assert 0.79 < last["test_accuracy"] < 0.87


def test_the_averaged_perceptron_and_the_fast_mlp_on_fashion_mnist(fashion):
    assert mean_accuracy("fashion_perceptron", fashion) >= 0.835
    assert mean_accuracy("mlp_fast", fashion) >= 0.90


def test_the_dual_form_refuses_a_gram_matrix_that_is_too_large(fashion):
    with pytest.raises(LabError, match=r"limited to 10,000 .*rosenblatt_primal"):
        trainer(LESSONS["runs"]["fashion_perceptron"], fashion, model="rosenblatt_dual")
