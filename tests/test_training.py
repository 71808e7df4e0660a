"""The training loop and its options, against torch and scikit-learn."""

import numpy as np
import pytest
import torch
from labs import outcome, trainer
from PIL import Image
from sklearn.datasets import load_digits, make_classification
from sklearn.preprocessing import StandardScaler
from torch import nn

from perceptlab.data.dataset import Dataset, Split
from perceptlab.errors import Diverged, LabError
from perceptlab.losses import cross_entropy, squared_error
from perceptlab.optimizers.muon import orthogonalize
from perceptlab.options import GradientOptions
from perceptlab.training import arithmetic
from perceptlab.training.augmentation import augment
from perceptlab.training.batches import as_floats
from perceptlab.training.schedules import schedule

ACTIVATIONS = {
    "relu": nn.ReLU,
    "sigmoid": nn.Sigmoid,
    "tanh": nn.Tanh,
    "identity": nn.Identity,
    "gelu": nn.GELU,
}
_digits = load_digits()
_all = Split((_digits.images * 15).astype(np.uint8), _digits.target)
DIGITS = Dataset(_all.take(slice(1200)), _all.take(slice(1200, None)), list("0123456789"))
MLP = {"model": "mlp_scratch", "epochs": 2, "batch_size": 100}


def options(**given):
    return GradientOptions(dataset="any", model="any", **given)


@pytest.mark.parametrize("model", ["mlp_scratch", "mlp_sequential"])
@pytest.mark.parametrize("hidden", [[], [300], [200, 30, 100]])
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_gradients_agree_with_autograd_on_stock_layers(model, hidden, activation):
    t = trainer(MLP, DIGITS, model=model, hidden=hidden, activation=activation, bias_std=0.1)
    network, (x, y) = (
        t.build(0)[0].model.network,
        map(torch.from_numpy, t.trainees[0].splits["train"]),
    )
    copies = [p.detach().double().requires_grad_() for p in network.parameters]
    a = as_floats(x).flatten(1).double()
    for w, b in zip(copies[::2], copies[1::2], strict=True):
        scores = a @ w.T + b
        a = ACTIVATIONS[activation]()(scores)
    expected = torch.autograd.grad(nn.functional.cross_entropy(scores, y), copies)
    network.set_rate(0.0)
    network.step(as_floats(x).flatten(1), torch.eye(10)[y], 1.0)
    for a, b in zip(network.last_gradients(), expected, strict=True):
        torch.testing.assert_close(a.double(), b, atol=2e-5, rtol=1e-3)


@pytest.mark.parametrize(
    ("loss", "stock"),
    [
        (cross_entropy, nn.functional.cross_entropy),
        (squared_error, nn.functional.mse_loss),
    ],
)
def test_losses_agree_with_torch(loss, stock):
    scores = (40 * torch.randn(9, 3, generator=torch.Generator().manual_seed(0))).requires_grad_()
    targets = (0.9 * torch.eye(3) + 0.1 / 3)[torch.arange(9) % 3]
    expected = stock(scores, targets, reduction="sum")
    torch.testing.assert_close(loss.value(scores, targets, None).sum(), expected)
    torch.testing.assert_close(
        loss.gradient(scores, targets, None), torch.autograd.grad(expected, scores)[0]
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"optimizer": "sgd", "lr": 0.4},
        {"optimizer": "sgd", "lr": 0.1, "momentum": 0.9, "weight_decay": 0.01, "hidden": [30, 20]},
        {"optimizer": "adam", "activation": "tanh", "schedule": "cosine", "warmup": 0.2},
        {
            "optimizer": "adamw",
            "weight_decay": 0.5,
            "activation": "gelu",
            "dropout": 0.2,
            "shift": 1,
        },
    ],
)
def test_scratch_and_sequential_agree_step_by_step(settings):
    one_step_an_epoch = {"epochs": 12, "fresh_batches": 1, "batch_size": 100, **settings}
    trainers = [
        trainer({"model": m, **one_step_an_epoch}, DIGITS)
        for m in ("mlp_scratch", "mlp_sequential")
    ]
    models = [t.build(7)[0].model for t in trainers]
    for a, b in zip(
        *(model.fit(*trainers[0].trainees[0].splits["train"]) for model in models), strict=True
    ):
        assert a.loss == pytest.approx(b.loss, rel=1e-4)
        for ours, theirs in zip(*(model.weights().values() for model in models), strict=True):
            np.testing.assert_allclose(ours, theirs, atol=1e-4)
    assert a.number == 12


def test_a_whole_epoch_equals_a_plain_torch_loop_with_a_short_last_batch():
    t = trainer(
        MLP,
        DIGITS,
        hidden=[32],
        optimizer="sgd",
        lr=0.3,
        batch_size=256,
        epochs=1,
        label_smoothing=0.1,
    )
    model, twin = t.build(0)[0].model, t.build(0)[0].model
    stock = nn.Sequential(nn.Flatten(), nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 10))
    for parameter, start in zip(stock.parameters(), model.network.parameters, strict=True):
        parameter.data = start.clone()
    x, y = torch.from_numpy(DIGITS.train.x) / 255, torch.from_numpy(DIGITS.train.y)
    sgd, total = torch.optim.SGD(stock.parameters(), 0.3), 0
    twin.task.rng.integers(2**63)  # the same draws as `fit` makes
    order = torch.from_numpy(twin.task.rng.permutation(1200))
    for rows in order.split(256):
        sgd.zero_grad()
        total += nn.functional.cross_entropy(stock(x[rows]), y[rows], reduction="sum").item()
        nn.functional.cross_entropy(stock(x[rows]), y[rows], label_smoothing=0.1).backward()
        sgd.step()
    (epoch,) = model.fit(*t.trainees[0].splits["train"])
    assert epoch.loss == pytest.approx(total / 1200, rel=1e-5)
    for ours, theirs in zip(model.network.parameters, stock.parameters(), strict=True):
        torch.testing.assert_close(ours, theirs)


def test_sequential_is_made_of_nn_layers_and_scratch_of_none():
    layers = (
        trainer(MLP, DIGITS, model="mlp_sequential", hidden=[5]).build(0)[0].model.network.module
    )
    kinds = nn.Flatten, nn.Linear, nn.ReLU, nn.Linear
    assert tuple(map(type, layers)) == kinds
    assert not any(
        p.requires_grad for p in trainer(MLP, DIGITS).build(0)[0].model.network.parameters
    )


def test_other_processors_get_plain_float32(monkeypatch):
    monkeypatch.setattr(arithmetic, "_processor", lambda: {"GenuineIntel", "avx512f"})
    assert arithmetic.onednn_from() is None
    mixed, plain = (trainer(MLP, DIGITS, precision=p).fit(0).curve for p in ("mixed", "float32"))
    assert mixed == plain


@pytest.mark.parametrize("model", ["mlp_scratch", "mlp_sequential"])
@pytest.mark.parametrize(
    "settings",
    [
        {"precision": "mixed"},
        {"optimizer": "muon"},
        {"resize": 6, "power": 0.5},
        {"threads": 2},
        {"average": 1.0},
        {"loss": "squared_error", "lr": 0.003},
    ],
)
def test_options_still_learn(model, settings):
    t = trainer(MLP, DIGITS, model=model, epochs=10, **settings)
    assert outcome(t, t.fit(0)).accuracy > 0.87


@pytest.mark.parametrize(
    "model",
    ["sigmoid_unit", "least_squares", "rosenblatt_primal", "rosenblatt_dual", "mlp_scratch"],
)
def test_any_model_works_on_ten_classes_with_no_settings(model):
    t = trainer({"model": model}, DIGITS)
    assert outcome(t, t.fit(0)).accuracy > 0.82


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("model", ["mlp_scratch", "mlp_sequential"])
def test_cuda_agrees_with_the_cpu(model):
    cpu, cuda = (
        trainer(MLP, DIGITS, model=model, device=d, shift=1, dropout=0.1).fit(0)
        for d in ("cpu", "cuda")
    )
    assert cuda.curve[-1]["train_loss"] == pytest.approx(cpu.curve[-1]["train_loss"], rel=0.02)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"device": "cuda:99"}, "device: cpu"),
        ({"resize": 4}, "for images"),
        ({"shift": 1}, "for images"),
    ],
)
def test_what_makes_no_sense_is_refused(settings, message):
    with pytest.raises(LabError, match=message):
        trainer(MLP, **settings).fit(0)


@pytest.mark.parametrize("lr", [1e3, 1e30])
def test_divergence_is_noticed_even_while_the_loss_is_finite(lr):
    with pytest.raises(Diverged):
        trainer(MLP, DIGITS, optimizer="sgd", lr=lr).fit(0)


def test_early_stopping_keeps_the_best_epoch_and_never_looks_at_test_data():
    t = trainer({"model": "mlp_scratch"}, DIGITS)
    del t.trainees[0].splits["test"]
    trained = t.fit(0)
    assert trained.stopped == "no gain on validation data"
    best = max(row["validation_accuracy"] for row in trained.curve)
    assert outcome(t, trained, "validation").accuracy == best
    assert len(t.trainees[0].splits["validation"].y) == pytest.approx(120, abs=5)


def test_class_weights_raise_the_recall_of_a_rare_class():
    rows = Split(
        *make_classification(6000, weights=[0.96], class_sep=0.7, flip_y=0, random_state=1)
    )
    data = Dataset(rows.take(slice(4000)), rows.take(slice(4000, None)), ["common", "rare"])
    recalls = []
    for weights in ("equal", "balanced"):
        t = trainer({"model": "sigmoid_unit", "class_weights": weights}, data)
        recalls.append(outcome(t, t.fit(0)).predicted[data.test.y == 1].mean())
    assert recalls[1] > recalls[0] + 0.25


def test_schedules():
    assert list(schedule(options(lr=1.0, schedule="linear", warmup=0.34), 6)) == [
        0.5,
        1,
        1,
        0.75,
        0.5,
        0.25,
    ]
    assert list(schedule(options(lr=1.0, schedule="cosine"), 3)) == pytest.approx([1, 0.75, 0.25])


def test_muon_keeps_the_directions_and_evens_their_lengths():
    m = torch.randn(40, 10, generator=torch.Generator().manual_seed(0)) * torch.logspace(-1, 0, 10)
    u, _, v = torch.linalg.svd(m, full_matrices=False)
    lengths = u.T @ orthogonalize(m / m.norm(), 5) @ v.T
    torch.testing.assert_close(lengths, lengths.diag().diag(), atol=1e-4, rtol=0)
    assert 0.6 < lengths.diag().min() < lengths.diag().max() < 1.25


def test_dropout_silences_its_share_and_keeps_the_mean():
    model = trainer(MLP, DIGITS, dropout=0.25).build(0)[0].model
    model.network.set_training(True)
    with model.seeded(0):
        mask = model.network.dropout(torch.empty(500, 401))
    assert (float((mask == 0).float().mean()), float(mask.mean())) == pytest.approx(
        (0.25, 1), abs=0.005
    )


def test_augmentation_moves_mirrors_and_blanks():
    def changed(**settings):
        x = torch.ones(900, 1, 7, 7)
        x[:, :, 3, 2] = 2
        return augment(x, options(**settings), np.random.default_rng(0)).flatten(1)

    places, counts = changed(shift=1).argmax(1).unique(return_counts=True)
    assert places.tolist() == [7 * row + column for row in (2, 3, 4) for column in (1, 2, 3)]
    assert counts.min() > 70
    assert float((changed(flip=0.3).argmax(1) == 25).float().mean()) == pytest.approx(0.3, abs=0.05)
    assert set((changed(erase=3) == 0).sum(1).tolist()) == {0, 4, 6, 9}  # whole, or cut by an edge


def test_scaling_is_fitted_on_the_training_split_alone():
    rng = np.random.default_rng(0)
    train = Split(rng.normal(1e9, [1, 100, 0], (200, 3)), np.arange(200) % 2)
    test = Split(train.x + 50, train.y)
    t = trainer(MLP, Dataset(train, test, ["a", "b"]))
    np.testing.assert_allclose(
        t.trainees[0].splits["test"].x, StandardScaler().fit(train.x).transform(test.x), atol=1e-4
    )


def test_whitening_removes_correlations():
    x = np.random.default_rng(0).normal(size=(2000, 3)) @ [[1, 1, 0], [0, 1, 5], [0, 0, 9]]
    split = Split(x, np.arange(2000) % 2)
    t = trainer(MLP, Dataset(split, split, ["a", "b"]), inputs="whiten", whiten_epsilon=1e-9)
    np.testing.assert_allclose(
        np.cov(t.trainees[0].splits["train"].x.T, bias=True), np.eye(3), atol=1e-4
    )


@pytest.mark.parametrize("side", [5, 12])
def test_resizing_equals_pillows(side):
    t = trainer(MLP, DIGITS, resize=side)
    expected = Image.fromarray(DIGITS.test.x[0] / np.float32(255)).resize(
        (side, side), Image.Resampling.BILINEAR
    )
    np.testing.assert_allclose(
        t.trainees[0].splits["test"].x[0, 0], np.asarray(expected), atol=1e-6
    )
    assert t.build(0)[0].model.first_layer()[0].shape[1] == side**2


@pytest.mark.parametrize("path", ["MKL", "oneDNN", "bfloat16"])
def test_each_path_is_taken_and_is_as_exact_as_it_claims(path, capfd):
    if path == "oneDNN" and not arithmetic.onednn_from():
        pytest.skip("this processor is never sent to oneDNN")
    rng = torch.Generator().manual_seed(0)
    x, w = torch.randn(256, 784, generator=rng), torch.randn(256, 784, generator=rng)
    largest = 10**9 if path == "oneDNN" else 0
    dtype = torch.bfloat16 if path == "bfloat16" else torch.float32
    verbose = torch.backends.mkldnn.verbose(torch.backends.mkldnn.VERBOSE_ON)
    with verbose, arithmetic.fast_products(largest, x.device, dtype):
        found = x @ w.T
    exact = x.double() @ w.double().T
    assert found.dtype == dtype
    assert (found - exact).norm() / exact.norm() < (1e-2 if path == "bfloat16" else 2e-6)
    assert path == "bfloat16" or ("matmul" in capfd.readouterr().out) == (path == "oneDNN")
    assert torch.backends.mkldnn.matmul.fp32_precision != "bf16"


@pytest.mark.parametrize(("dtype", "used"), [(torch.float32, True), (torch.bfloat16, False)])
def test_onednn_is_used_only_if_it_keeps_float32(dtype, used, monkeypatch):
    def product(a, b):
        return torch.from_numpy(a.to(dtype).float().numpy() @ b.numpy())

    monkeypatch.setattr(torch.Tensor, "__matmul__", product)
    monkeypatch.setattr(arithmetic, "_processor", lambda: {"AuthenticAMD", "avx512f"})
    monkeypatch.setattr(arithmetic, "_onednn_rounds", arithmetic._onednn_rounds.__wrapped__)
    assert bool(arithmetic.onednn_from()) == used


@pytest.mark.parametrize("feature", ["avx512_bf16", "amx_bf16", "bf16"])
def test_native_bfloat16_is_found_on_x86_and_arm_without_asking_torch(feature, monkeypatch):
    monkeypatch.setattr(arithmetic, "_processor", lambda: {feature})
    assert arithmetic.working_type("mixed", torch.device("cpu")) == torch.bfloat16
