"""The figure plugins."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from labs import LESSONS, SMALL, Workbench, trainer
from PIL import Image

from perceptlab.activations import relu, sigmoid, tanh
from perceptlab.drawing.canvas import new_figure, use_style
from perceptlab.drawing.charts import overlaid_curves
from perceptlab.figures import (
    activations,
    boundary,
    curves,
    data,
    gradients,
    hidden,
    line,
    mistakes,
    trace,
)
from perceptlab.lab.stages.plot import view_of


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    runs = {
        "unit": {"dataset": "moons", "model": "sigmoid_unit", "epochs": 4},
        "book": LESSONS["runs"]["perceptron_textbook"],
    }
    datasets = SMALL["datasets"] | {"book": LESSONS["datasets"]["book"]}
    root = tmp_path_factory.mktemp("drawn") / "lab"
    lab = Workbench.new(root, {"datasets": datasets, "runs": runs})
    lab.make()
    return lab


def test_the_boundary_explains_its_marks(drawn):
    assert boundary.key(view_of(drawn.lab, "unit"), [0.2, 0.5, 0.8]).split("\n") == [
        "○ 0  ☆ 1   white: right, black: wrong",
        "probability 0.5 is solid; 0.2 and 0.8 are dashed",
        "change: of the loss, since the epoch before",
    ]


@pytest.mark.parametrize("plugin", [curves, data, line])
def test_legends_cover_no_data_and_no_text_is_cut_off(drawn, plugin):
    use_style()
    run = view_of(drawn.lab, "unit")
    run.name = "a_long_name_" * 4
    figure = plugin.draw(run, None)
    figure.canvas.draw()
    legends = [*figure.legends, *filter(None, (axes.get_legend() for axes in figure.axes))]
    assert legends
    for box in (artist.get_window_extent() for artist in [*legends, *figure.texts]):
        assert not any(box.overlaps(axes.bbox) for axes in figure.axes)
        assert 0 <= box.x0 < box.x1 <= figure.bbox.x1


def test_equal_curves_differ_in_more_than_colour_and_each_split_has_its_chart():
    def curve(split):
        names = [f"{n}{end}" for n in ("train_loss", f"{split}_accuracy") for end in ("", "_std")]
        return {"epoch": np.arange(1, 6), **dict.fromkeys(names, np.full(5, 0.5))}

    lines = {"primal": curve("test"), "dual": curve("test"), "tuned": curve("validation")}
    charts = {chart.axes[0].get_title(): chart.axes[0].lines for chart in overlaid_curves(lines)}
    assert {title: [one.get_label() for one in drawn] for title, drawn in charts.items()} == {
        "training loss": ["primal", "dual", "tuned"],
        "test accuracy": ["primal", "dual"],
        "validation accuracy": ["tuned"],
    }
    styles = [(one.get_marker(), one.get_linestyle()) for one in charts["test accuracy"]]
    assert styles == [("o", "-"), ("s", "--")]


def test_the_boundary_has_a_frame_before_training_and_one_for_each_epoch(drawn):
    run = view_of(drawn.lab, "unit")
    assert run.boundary["epochs"].tolist() == [0, 1, 2, 3, 4]
    assert Image.open(drawn.lab.figures("unit") / "boundary.gif").n_frames == 5
    axes = new_figure(4, 4)[1][0]
    _, contours = boundary.regions(axes, run, 4, boundary.Options().levels)
    boundary.fill(by_class := [axes.scatter([], []), axes.scatter([], [])], run, 4)
    w, b, (x, y) = run.layer["w"][0], run.layer["b"][0], (run.boundary[key] for key in "xy")
    for path, level in zip(contours.get_paths(), (0.3, 0.5, 0.7), strict=True):
        np.testing.assert_allclose(1 / (1 + np.exp(-path.vertices @ w - b)), level, atol=1e-3)
    assert [dashes is None for _, dashes in contours.get_linestyle()] == [False, True, False]
    for label, marks in enumerate(by_class):  # white is right, black is wrong
        np.testing.assert_array_equal(
            marks.get_facecolors()[:, 0], (x @ w + b > 0)[y == label] == label
        )


@pytest.mark.parametrize(
    ("w", "b", "label"),
    [((0.30370, -0.26122), -0.19603, "x2 = 1.163 x1 - 0.750"), ((2, 0), -6, "x1 = 3.000")],
)
def test_the_line_has_the_right_intercept_or_is_vertical(w, b, label):
    sample, layer = {"x": np.eye(2), "y": np.arange(2)}, {"w": np.array([w]), "b": np.array([b])}
    run = SimpleNamespace(
        name="run",
        seeds=[0],
        classes=["a", "b"],
        about={"linear": True},
        boundary=sample,
        layer=layer,
    )
    (drawn,) = line.draw(run, None).axes[0].lines
    assert drawn.get_label() == label
    point = drawn.get_xy1() if w[1] else (drawn.get_xdata()[0], 0)
    assert np.dot(w, point) + b == pytest.approx(0)


def test_the_mistakes_are_the_most_confident_wrong_answers():
    test = {"y": np.array([0, 0, 1, 1]), "predicted": np.array([[0, 1, 0, 0]])}
    test |= {"probability": np.array([1, 0.6, 0.9, 0.7]), "margin": np.ones(4)}
    images = SimpleNamespace(x=np.zeros((4, 3, 3), np.uint8))
    run = SimpleNamespace(
        name="run",
        seeds=[0],
        classes="ab",
        split="test",
        test=test,
        image_shape=(1, 3, 3),
        examples=lambda _: images,
    )
    captions = [
        text.get_text() for text in mistakes.draw(run, mistakes.Options(count=2)).axes[0].texts
    ]
    assert captions == ["is b\nsaid a\n90.0% sure", "is b\nsaid a\n70.0% sure"]


def test_the_activations_figure_shows_the_plugins_functions():
    z = np.linspace(-4, 4, 50)
    for plugin, (_, drawn) in zip(
        (relu, sigmoid, tanh), activations.FUNCTIONS.values(), strict=True
    ):
        np.testing.assert_allclose(drawn(z), plugin.forward(torch.from_numpy(z), None))


def test_in_the_hidden_layers_view_a_line_separates_xor():
    t = trainer("xor_mlp")
    x, y = t.trainees[0].splits["train"]
    view = t.build(0, t.fit(0).weights)[0].model.hidden_view(x)
    sample = {"x": x, "y": y}
    run = SimpleNamespace(name="xor", seeds=[0], classes="01", hidden=view, boundary=sample)
    after = hidden.draw(run, None).axes[1]
    zeros, ones = (marks.get_offsets()[:, 0] for marks in after.collections)
    assert (after.lines[0].get_xy1()[0], after.lines[0].get_xy2()[0]) == (0, 0)
    assert np.mean([*(zeros < 0), *(ones > 0)]) > 0.99


def test_the_textbook_trace_has_every_correction_with_its_line_in_view(drawn):
    assert drawn.metrics("book")["linear"] == {"w1": 1, "w2": 1, "b": -3, "alpha": [2, 0, 5]}
    panels = trace.draw(view_of(drawn.lab, "book"), trace.Options()).axes[:7]
    assert [axes.get_title().split("\n")[1] for axes in panels] == [
        f"w = ({w}, {w}), b = {b}"
        for w, b in [(3, 1), (2, 0), (1, -1), (0, -2), (3, -1), (2, -2), (1, -3)]
    ]
    assert panels[4].get_title().startswith("5. corrects (3, 3)")
    for axes in panels[:3] + panels[4:]:
        assert axes.viewLim.contains(*axes.lines[0].get_xy1())


def test_the_gradient_is_seen_to_vanish_in_a_deep_sigmoid_network():
    deep = {"hidden": [8] * 4, "activation": "sigmoid", "weight_std": 0.1, "optimizer": "sgd"}
    row = trainer("xor_mlp", **deep, epochs=1).fit(0).curve[0]
    assert row["gradient_1"] < row["gradient_5"] / 1000
    curves = {name: np.array([value]) for name, value in row.items()}
    lines = gradients.draw(SimpleNamespace(name="deep", curves=curves), None).axes[0].lines
    assert [line.get_ydata()[0] for line in lines] == [row[f"gradient_{k}"] for k in range(1, 6)]
