"""The line that a student edits is the line that runs: each lesson, edited, against plain NumPy."""

import numpy as np
import pytest
from labs import ROOT, trainer

from perceptlab.datasets import points, spirals
from perceptlab.errors import BrokenPlugin, LabError, explained
from perceptlab.training.run import train_seeds

WHOLE = {"inputs": "raw", "optimizer": "sgd", "batch_size": "all", "lr": 0.02, "epochs": 20}


@pytest.fixture
def edited(empty):
    def edited(lesson, old, new, data=None, **entry):
        source = (ROOT / f"perceptlab/models/{lesson}.py").read_text()
        empty.write("plugins/models/edited.py", source)
        empty.replace("plugins/models/edited.py", old, new)
        t = trainer({"dataset": "pair", "model": "edited", **entry}, data, empty.lab)
        return *t.trainees[0].splits["train"], t.build(0)[0].model.weights(), t.fit(0)

    return edited


def assert_weights(trained, *expected):
    for found, wanted in zip(trained.weights[0].values(), expected, strict=False):
        np.testing.assert_allclose(found.squeeze(), np.squeeze(wanted), atol=2e-5)


def test_the_sigmoid_unit_with_another_squashing(edited):
    x, y, start, trained = edited("sigmoid_unit", "torch.exp(-z)", "torch.exp(-2 * z)", **WHOLE)
    w, b = start["w1"][0], start["b1"][0]
    for _ in range(20):
        error = 1 / (1 + np.exp(-2 * (x @ w + b))) - y
        w, b = w - 0.02 * error @ x / len(x), b - 0.02 * error.mean()
    assert_weights(trained, w, b)


@pytest.mark.parametrize("momentum", [0.0, 0.5])
def test_least_squares_with_another_update_under_any_optimizer(momentum, edited):
    edit = "self.w -= self.lr * dw", "self.w = 0.9 * self.w - self.lr * dw"
    x, y, _, trained = edited("least_squares", *edit, **WHOLE, momentum=momentum)
    x, w, velocity = np.column_stack([x, np.ones(len(x))]), np.zeros(3), 0
    for _ in range(20):
        velocity = momentum * velocity + 2 * (x @ w - (2 * y - 1)) @ x / len(x)
        w = [0.9, 0.9, 1] * w - 0.02 * velocity
    assert_weights(trained, w[:2], w[2])


@pytest.mark.parametrize(
    ("lesson", "old", "new", "w_step", "b_step"),
    [
        ("rosenblatt_primal", "w += lr * y[i] * x[i]", "w += lr / 2 * y[i] * x[i]", 0.5, 1),
        ("rosenblatt_primal", "        b += lr * y[i]\n", "", 1, 0),
        ("rosenblatt_dual", "alpha[i] += lr", "alpha[i] += lr / 2", 0.5, 1),
    ],
)
def test_rosenblatt_with_another_step(lesson, old, new, w_step, b_step, edited):
    book = points.load(points.Options())
    entry = {"inputs": "raw", "order": "fixed", "keep": "last", "epochs": 20}
    x, labels, _, trained = edited(lesson, old, new, book, **entry)
    w, b, y = np.zeros(2), 0, 2 * labels - 1
    for i in [0, 1, 2] * 20:
        if y[i] * (w @ x[i] + b) <= 0:
            w, b = w + w_step * y[i] * x[i], b + b_step * y[i]
    assert_weights(trained, w, b)
    assert (trained.stopped == "converged") == all(y * (x @ w + b) > 0)


def test_a_rule_that_never_corrects_has_not_converged(edited):
    *_, trained = edited("rosenblatt_primal", "b[0]) <= 0", "b[0]) < 0", epochs=3)
    assert trained.stopped == "no more corrections"


def test_rosenblatt_on_many_classes_with_no_push_on_the_rival(edited):
    data = spirals.load(spirals.Options(arms=3, train=60))
    entry = {"inputs": "raw", "order": "fixed", "keep": "last", "epochs": 1}
    x, y, _, trained = edited("rosenblatt_primal", "w[wrong] -= lr * x[i]", "pass", data, **entry)
    w, b = np.zeros((3, 2)), np.zeros(3)
    for example, label in zip(x, y, strict=True):
        z = w @ example + b
        rival = np.where(np.arange(3) == label, -np.inf, z).argmax()
        if z[label] <= z[rival]:
            w[label] += example
            b[[label, rival]] += [1, -1]
    assert_weights(trained, w, b)


@pytest.mark.parametrize(
    ("lesson", "old", "new", "lower", "upper"),
    [
        ("mlp_scratch", "da = dz @ self.w[k]", "da = 3 * dz @ self.w[k]", 3, 1),
        ("mlp_sequential", "loss.backward()", "(2 * loss).backward()", 2, 2),
    ],
)
def test_the_mlps_with_another_gradient(lesson, old, new, lower, upper, edited):
    x, y, start, trained = edited(lesson, old, new, **WHOLE, hidden=[5], activation="tanh")
    w1, b1, w2, b2 = start.values()
    for _ in range(20):
        a = np.tanh(x @ w1.T + b1)
        odds = np.exp(a @ w2.T + b2)
        dz2 = 0.02 * (odds / odds.sum(1, keepdims=True) - np.eye(2)[y]) / len(x)
        dz1 = dz2 @ w2 * (1 - a**2)
        w1, b1 = w1 - lower * dz1.T @ x, b1 - lower * dz1.sum(0)
        w2, b2 = w2 - upper * dz2.T @ a, b2 - upper * dz2.sum(0)
    assert_weights(trained, w1, b1, w2, b2)


BOOK = {"inputs": "raw", "order": "fixed", "keep": "last", "epochs": 20}


def test_a_rule_may_use_the_matrix_product(edited):
    *_, trained = edited(
        "rosenblatt_primal", "dot(w, x[i])", "w @ x[i]", points.load(points.Options()), **BOOK
    )
    assert_weights(trained, [1, 1], -3)


@pytest.mark.parametrize(
    ("lesson", "old", "new", "message"),
    [
        ("rosenblatt_dual", "return x @ x.T", "return (x @ x.T + 1) ** 2", "override `scores`"),
        ("rosenblatt_primal", "w += lr * y[i] * x[i]", "w = w + lr * y[i] * x[i]", "in place"),
        ("rosenblatt_primal", "w += lr * y[i] * x[i]", "w[2] += lr", "line 23: IndexError"),
        (
            "rosenblatt_primal",
            "b += lr * y[i]",
            "b += eval('lr') * y[i]",
            "cannot be compiled.*eval",
        ),
    ],
)
def test_a_rule_that_would_mislead_is_refused(lesson, old, new, message, edited):
    with pytest.raises(BrokenPlugin, match=message), explained():
        edited(lesson, old, new, dataset="xor", **BOOK)


def test_a_rule_is_compiled_anew_when_its_helper_changes(empty):
    source = (ROOT / "perceptlab/models/rosenblatt_primal.py").read_text()
    source = source.replace("b += lr * y[i]", "b += STEP * y[i]")
    empty.write("plugins/models/mine.py", f"{source}from plugins.models._step import STEP\n")
    with empty.params() as params:
        params["datasets"], params["figures"] = {"book": {"source": "points"}}, {}
    empty.set("rule", dataset="book", model="mine", **BOOK | {"epochs": 1})
    for step in (1.0, 10.25):
        empty.write("plugins/models/_step.py", f"STEP = {step}\n")
        empty.make()
        w, b = np.zeros(2), 0
        for x, y in (([3, 3], 1), ([4, 3], 1), ([1, 1], -1)):
            if y * (w @ x + b) <= 0:
                w, b = w + y * np.array(x), b + step * y
        assert empty.metrics("rule")["linear"] == {"w1": w[0], "w2": w[1], "b": b}


def test_seeds_differ_once_least_squares_starts_at_random(edited, empty):
    assert not trainer({"model": "least_squares", **WHOLE}).is_random
    edited("least_squares", "np.zeros(task.units)", "task.rng.normal(size=task.units)", **WHOLE)
    seeds = train_seeds(trainer({"model": "edited", **WHOLE}, lab=empty.lab))
    assert len({seed.trained.weights[0]["b1"].item() for seed in seeds}) == 5


def test_no_line_is_claimed_for_a_unit_that_decides_elsewhere(edited, empty):
    edited("sigmoid_unit", "torch.exp(-z)", "torch.exp(3 - z)", **WHOLE)
    for model, linear in (("sigmoid_unit", True), ("edited", False)):
        t = trainer({"dataset": "pair", "model": model, **WHOLE, "epochs": 200}, lab=empty.lab)
        assert t.build(0, t.fit(0).weights)[0].acts_linearly(t.data.train.x) == linear


def test_a_loss_that_takes_the_mean_is_refused_and_a_step_passes_nothing_back(empty):
    empty.write("plugins/losses/mean.py", "def value(z, y, options): return ((z - y) ** 2).mean()")
    empty.write("plugins/activations/step.py", "def forward(z, options): return (z > 0).float()")
    with pytest.raises(BrokenPlugin, match=r"mean\.py: `value` must give one loss per example"):
        trainer({"model": "mlp_scratch", "loss": "mean", **WHOLE}, lab=empty.lab).fit(0)
    t = trainer({"model": "mlp_scratch", "activation": "step", **WHOLE}, lab=empty.lab)
    start, end = t.build(0)[0].model.weights(), t.fit(0).weights[0]
    assert [np.array_equal(start[w], end[w]) for w in ("w1", "w3")] == [True, False]


def test_a_step_that_returns_nothing_is_told_what_to_return(edited):
    with pytest.raises(LabError, match="`step` must end by returning"):
        edited("mlp_scratch", "        return scores\n", "", **WHOLE)
