"""The table network: its gradients against autograd, and what it is meant to be good at."""

import numpy as np
import pytest
import torch
from labs import outcome, trainer
from sklearn.ensemble import HistGradientBoostingRegressor

from perceptlab.data.dataset import Dataset, Split
from perceptlab.training.ramps import expand, fit_ramps, stacked
from perceptlab.training.stack import Stack, forward

NET = {"model": "table_net"}


def table(x, y, classes, categories=()):
    columns = [{"name": f"x{at}", "kind": "number"} for at in range(x.shape[1])]
    for at in categories:
        columns[at]["categories"] = list(map(str, range(int(x[:, at].max()) + 1)))
    rows, cut = Split(x, y), len(y) * 3 // 4
    return Dataset(
        rows.take(slice(cut)), rows.take(slice(cut, None)), classes, None, {"columns": columns}
    )


@pytest.mark.parametrize("widths", [[3], [7, 5, 3]])
def test_the_gradients_are_autograds(widths):
    rng = torch.Generator().manual_seed(0)
    stack = Stack(torch.randint(4, (2, 1, 9), generator=rng), 4, widths)
    stack.flat.uniform_(0.2, 1, generator=rng).mul_(
        torch.randn(len(stack.flat), generator=rng).sign()
    )
    inputs, dz = torch.randn(2, 6, 9, generator=rng), torch.randn(2, 6, 3, generator=rng)
    masks = [(torch.rand(2, 6, units, generator=rng) < 0.8) / 0.8 for units in widths[:-1]]
    stack.backward(forward(stack.p, inputs, masks)[:-1], dz, 0.8)
    p = {name: stack.p[name].clone().requires_grad_() for name in stack.shapes}
    a = inputs * p["input_scale"] * p["column_scale"].gather(2, stack.column)
    for k, mask in enumerate([*masks, None]):
        z = a @ p[f"w{k}"] + p[f"b{k}"]
        a = z if mask is None else z.relu() * mask
    z.backward(dz)
    for name, parameter in p.items():
        torch.testing.assert_close(stack.dp[name], parameter.grad, atol=1e-4, rtol=1e-4)


def test_a_category_is_one_hot_a_gap_is_marked_and_a_wild_cell_is_bounded():
    x = np.column_stack([np.arange(30) % 3, np.r_[np.nan, 1e9 + np.arange(29)]])
    ramps = stacked([fit_ramps(x, [True, False], bins=0, steepness=1)])
    new = torch.tensor([[[1, 1e9 + 14], [-1, np.nan], [2, 1e30]]], dtype=torch.float64)
    expected = [[0, 1, 0, 0, 3], [0, 0, 0, 1, 3], [0, 0, 1, 0, 6]]
    np.testing.assert_allclose(expand(ramps, new)[0], expected, atol=1e-5)


def test_it_finds_a_sharp_threshold_among_categories_gaps_and_wild_cells():
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.integers(30, size=2400), rng.lognormal(0, 2, (2400, 5))])
    y = (x[:, 1] > 3) ^ (x[:, 0] % 3 == 0)
    x[::50, 2], x[::7, 3] = 999999, np.nan
    t = trainer(NET, table(x, y, ["a", "b"], categories=[0]))
    assert outcome(t, t.fit(0)).accuracy > 0.95


def test_on_smooth_numbers_it_beats_boosted_trees():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1200, 4))
    data = table(x, np.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + rng.normal(0, 0.1, 1200), [])
    t = trainer(NET, data)
    trees = HistGradientBoostingRegressor().fit(*data.train).predict(data.test.x)
    ours, theirs = (np.std(p - data.test.y) for p in (outcome(t, t.fit(0)).predicted, trees))
    assert ours < 0.8 * theirs


def test_balanced_weights_raise_the_recall_of_a_rare_class():
    rng = np.random.default_rng(0)
    y = rng.random(2000) < 0.06
    data = table(rng.normal(y[:, None], 1, (2000, 2)), y, ["common", "rare"])
    plain, balanced = (
        trainer(NET, data, class_weights=w, steps=100) for w in ("equal", "balanced")
    )
    recalls = [outcome(t, t.fit(0)).predicted[data.test.y == 1].mean() for t in (plain, balanced)]
    assert recalls[1] > recalls[0] + 0.3
