"""The tests that every plugin should pass, built-in or not. From your own pytest:

from perceptlab.contract import check_plugin

def test_my_activation():
    check_plugin("activations", "my_activation")
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from perceptlab.base.npz import Archive, write_archive
from perceptlab.base.spec import Spec
from perceptlab.data.about import DataAbout, Splitting
from perceptlab.data.dataset import Dataset, Split, read_dataset
from perceptlab.data.readers.columns import plain_columns
from perceptlab.errors import BrokenPlugin, LabError, explained, suggest
from perceptlab.kit import finding
from perceptlab.kit.recipes import load_recipe
from perceptlab.lab.layout import Lab
from perceptlab.lab.pipeline.planning import Planner
from perceptlab.lab.stages.evaluate import evaluate_run
from perceptlab.lab.stages.generate import make_dataset
from perceptlab.lab.stages.plot import plot_run
from perceptlab.lab.stages.train import train_run
from perceptlab.training.batches import as_floats
from perceptlab.training.descent import GradientModel
from perceptlab.training.goals import decide
from perceptlab.training.recipe import Recipe
from perceptlab.training.trainer import Trainer


def check_plugin(kind: str, name: str, lab: Path | str = ".", **options: Any) -> None:
    """Raise `BrokenPlugin`, naming the file and the rule, unless the plugin keeps the contract."""
    if kind not in finding.KINDS:
        raise LabError(f"There is no kind of plugin {kind!r}. {suggest(kind, finding.KINDS)}")
    home = Lab(Path(lab).resolve())
    path = finding.find(home.root, kind, name).path(home.root)
    try:
        with explained():
            CHECKS[kind](home, name, options)
    except Exception as error:
        raise BrokenPlugin(f"{path}: {str(error).removeprefix(str(path)).lstrip(':, ')}") from None


def _require(holds: object, rule: str) -> None:
    if not holds:
        raise AssertionError(rule)


def _same(a: Any, b: Any) -> bool:
    return len(a) == len(b) and all(map(np.array_equal, a, b, strict=True))


def _planner(lab: Lab, source: dict[str, Any] | None = None, **more: Any) -> Planner:
    return Planner(lab, {"datasets": {"sample": source or {}}, "files": {}, "runs": {}, **more})


def _run_spec(lab: Lab, **entry: Any) -> Spec:
    return _planner(lab).run("check", {"dataset": "sample", "seeds": [0], "epochs": 15, **entry})


@cache
def _samples() -> tuple[Dataset, Dataset]:
    """Easy problems: points of two classes, and 28x28 images of three."""
    rng, y = np.random.default_rng(0), np.arange(240) % 6
    points = Split(rng.normal(0, 0.5, (240, 2)) + 3 * (y[:, None] % 2), y % 2)
    patterns = np.kron(rng.integers(0, 2, (3, 7, 7)), np.full((4, 4), 150))
    images = Split((patterns[y % 3] + rng.integers(0, 100, (240, 28, 28))).astype(np.uint8), y % 3)
    return (
        Dataset(points.take(slice(180)), points.take(slice(180, None)), ["a", "b"]),
        Dataset(images.take(slice(180)), images.take(slice(180, None)), ["a", "b", "c"]),
    )


def _as_table(points: Dataset, classes: list[str]) -> Dataset:
    """As the user's own data would be, with classes or with numbers to predict."""
    splitting: Splitting = {"by": "rows", "column": None, "folds": 0, "why": ""}
    about: DataAbout = {"columns": plain_columns(2), "splitting": splitting}
    return Dataset(points.train, points.test, classes, points.train, about)


@contextmanager
def _scratch() -> Iterator[Lab]:
    with tempfile.TemporaryDirectory(prefix="perceptlab-check-") as folder:
        yield Lab(Path(folder))


def _check_dataset(lab: Lab, name: str, options: dict[str, Any]) -> None:
    spec = _planner(lab, {"source": name, **options}).dataset("sample")
    first, second = make_dataset(lab, spec), make_dataset(lab, spec)
    with _scratch() as scratch:
        first.save(scratch.dataset(name), asdict(spec))
        stored = read_dataset(scratch.dataset(name))
    for split, arrays in first.splits.items():
        _require(_same(arrays, second.splits[split]), "two loads must give the same examples")
        _require(_same(arrays, stored.splits[split]), "the examples must survive saving")


def _check_model(lab: Lab, name: str, options: dict[str, Any]) -> None:
    _check_training(load_recipe(lab.root, _run_spec(lab, model=name, **options)))


def _check_training(recipe: Recipe) -> None:
    trainers, refusals = [], []
    for data in _samples():
        try:
            with explained():
                trainers.append(Trainer(recipe, data))
        except (LabError, RuntimeError) as refusal:  # a model may be for images or tables alone
            refusals.append(str(refusal))
    _require(trainers, f"it must take either points or images: {' '.join(refusals)}")
    for trainer in trainers:
        splits = trainer.trainees[0].splits
        fresh, (x, y) = trainer.build(0)[0].model, splits["test"]
        if isinstance(fresh, GradientModel):
            _check_gradients(fresh, x[:16], y[:16])
        model = trainer.build(0)[0].model
        for epoch in model.fit(*splits["train"]):
            weights, scores = model.weights(), model.scores(x)
            if epoch.stop:
                break
        outputs = trainer.goal.outputs
        _require(
            scores.shape in ((len(y), outputs), (len(y), 1)), "`scores` needs a row per example"
        )
        accuracy = np.mean(decide(scores) == y)
        _require(accuracy > 0.8, f"it must learn an easy problem, not {accuracy:.0%} of it")
        again = trainer.fit(0).weights[0]
        _require(
            _same(weights.values(), again.values()), "the same seed must give the same weights"
        )
        with _scratch() as scratch:
            write_archive(scratch.model("check"), {}, {"weights": weights})
            loaded = trainer.build(1, [Archive(scratch.model("check"))["weights"]])[0].model
        _require(
            np.array_equal(loaded.scores(x), scores), "saved weights must give the same scores"
        )
        chances = loaded.probabilities(scores)
        _require(
            chances is None or np.allclose(chances.sum(1), 1, atol=1e-4),
            "probabilities must sum to 1",
        )


def _check_gradients(model: GradientModel, x: np.ndarray, y: np.ndarray) -> None:
    """Nudge each parameter along its gradient; the loss must change as the gradient promises."""
    network, targets = model.network, model.targets()(torch.from_numpy(y))
    inputs = as_floats(torch.from_numpy(x))
    inputs = inputs.flatten(1) if network.flat else inputs
    network.set_training(True)
    network.set_rate(0.0)

    def loss() -> float:
        with model.seeded(0), torch.no_grad():  # the same dropout each time
            return float(network.loss(network.forward(inputs), targets).double().mean())

    with model.seeded(0):
        network.step(inputs, targets, 1.0)
    for parameter, gradient in zip(network.parameters, network.last_gradients(), strict=True):
        _require(gradient.shape == parameter.shape, "each gradient must have its parameter's shape")
        slope, losses = float(gradient.norm()), []
        nudge = 1e-3 * (
            gradient / slope if slope else torch.ones_like(gradient) / gradient.numel() ** 0.5
        )
        for sign in (1, -2, 1):
            parameter.detach().add_(nudge, alpha=sign)
            losses.append(loss())
        measured = (losses[0] - losses[1]) / 2e-3
        _require(
            abs(measured - slope) <= 0.05 * slope + 0.002,
            f"a gradient is {slope:.3g} where the loss says {measured:.3g}",
        )


def _check_activation(lab: Lab, name: str, options: dict[str, Any]) -> None:
    recipe = load_recipe(lab.root, _run_spec(lab, model="mlp_scratch", activation=name, **options))
    plugin, start = recipe.plugins["activation"], torch.linspace(-3, 3, 60).reshape(6, 10)
    z = start.clone()
    a = plugin.forward(z, recipe.options)
    _require(
        a.shape == z.shape and torch.equal(z, start),
        "`forward` must keep the shape, and leave z alone",
    )
    if hasattr(plugin, "module"):
        _require(torch.allclose(plugin.module()(z), a), "`module` must compute what `forward` does")
    if hasattr(plugin, "backward"):
        (expected,) = torch.autograd.grad(
            plugin.forward(z.requires_grad_(), recipe.options), z, start
        )
        found = plugin.backward(start.clone(), start, a, recipe.options)
        _require(torch.allclose(found, expected, atol=1e-5), "`backward` must agree with autograd")
    _check_training(recipe)


def _check_optimizer(lab: Lab, name: str, options: dict[str, Any]) -> None:
    entry, curves = {"optimizer": name, "lr": 0.01, "hidden": [16], **options}, []
    for model in ("mlp_scratch", "mlp_sequential"):
        recipe = load_recipe(lab.root, _run_spec(lab, model=model, **entry))
        _check_training(recipe)
        curves.append(
            [row["train_loss"] for row in Trainer(recipe, _samples()[0]).fit(0).curve[:3]]
        )
    _require(
        np.allclose(curves[0], curves[1], rtol=1e-2, atol=1e-4),
        "`torch_optimizer` must step as `Optimizer` does",
    )


def _check_loss(lab: Lab, name: str, options: dict[str, Any]) -> None:
    recipe = load_recipe(lab.root, _run_spec(lab, model="mlp_scratch", loss=name, **options))
    _check_training(recipe)


def _check_figure(lab: Lab, name: str, options: dict[str, Any]) -> None:
    spec, drawn = _planner(lab, figures={name: options}).figures(), 0
    with _scratch() as scratch:
        (points, images), mlp = _samples(), {"model": "mlp_scratch", "hidden": [8]}
        few = Dataset(points.train.take(slice(6)), points.test, points.classes)
        for data, entry in (
            (few, {"model": "rosenblatt_primal"}),
            (points, mlp | {"hidden": []}),
            (points, mlp),
            (images, mlp),
            (_as_table(points, points.classes), mlp),
            (_as_table(points, []), mlp),
        ):
            data.save(scratch.dataset("sample"), spec=asdict(Spec()))
            run = _run_spec(lab, **entry, epochs=2, lr=1e-5, seeds=[0, 1])
            train_run(scratch, "check", run, quiet=True)
            evaluate_run(scratch, "check", Spec())
            contents = []
            for _ in range(2):
                files = plot_run(scratch, "check", spec, plugins_from=lab)
                contents.append([(scratch.figures("check") / file).read_bytes() for file in files])
            _require(contents[0] == contents[1], "the same run must give the same picture")
            drawn += len(files)
    _require(drawn, "`draw` must return a figure for some kind of run")


CHECKS = {
    "datasets": _check_dataset,
    "models": _check_model,
    "activations": _check_activation,
    "optimizers": _check_optimizer,
    "losses": _check_loss,
    "figures": _check_figure,
}
