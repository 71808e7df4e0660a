"""The figures, and the report in a real browser."""

import html
import json
import os
import re
import shutil
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from labs import LESSONS, SMALL, Workbench, trainer
from PIL import Image

from perceptlab.activations import relu, sigmoid, tanh
from perceptlab.drawing.canvas import new_figure
from perceptlab.figures import activations, boundary, gradients, hidden, line, mistakes, trace
from perceptlab.lab.stages.plot import view_of

MARKUP = "<img src=x onerror=\"document.title='hacked'\">$\\frac$"
SUBJECT = "</title><script>document.title='hacked'</script> & more"
PICTURES = f"""
import numpy as np
from perceptlab.data.dataset import Dataset, Split

def load(options):
    rng = np.random.default_rng(0)
    rows = Split(rng.integers(256, size=(90, 3, 6, 5), dtype=np.uint8), np.arange(90) % 3)
    return Dataset(rows.take(slice(60)), rows.take(slice(60, None)), [{MARKUP!r}, "=1+1", "猫"])
"""
PROBE = """<script>addEventListener("load", () => {
  const film = document.querySelector(".film"), slider = film.querySelector("input");
  const place = value => {
    slider.value = value;
    slider.dispatchEvent(new Event("input"));
    return film.querySelector("img").getBoundingClientRect().x - film.getBoundingClientRect().x;
  };
  const seen = {title: document.title, text: document.body.innerText, places: [place(0), place(1)],
    frames: Number(slider.max) + 1,
    images: [...document.images].map(
      i => [i.alt, i.naturalWidth > 0 && i.src.startsWith("data:")])};
  document.body.innerHTML = "<pre></pre>";
  document.body.firstChild.textContent = JSON.stringify(seen);
})</script>"""


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    runs = {
        "unit": {"dataset": "moons", "model": "sigmoid_unit", "epochs": 4},
        "pictures": {"dataset": "pictures", "model": "rosenblatt_primal", "epochs": 2},
    }
    datasets = SMALL["datasets"] | {"pictures": {"source": "pictures"}}
    lab = Workbench.new(
        tmp_path_factory.mktemp("drawn") / "lab", {"datasets": datasets, "runs": runs}
    )
    lab.write("plugins/datasets/pictures.py", PICTURES)
    lab.make()
    lab.commit(SUBJECT)
    lab.set("pictures", keep="last")
    lab.make()
    return lab


def test_the_report_works_offline_and_shows_markup_as_text(drawn, tmp_path):
    browser = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if not browser:
        pytest.skip("needs Chromium on PATH")
    drawn.make("report")
    page = drawn.lab.report.read_text()
    assert not re.search(r"https?://", page)
    (tmp_path / "page.html").write_text(page + PROBE)
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += [
        "--disable-background-networking",
        "--disable-component-update",
        f"--user-data-dir={tmp_path}/profile",
    ]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", *["--no-sandbox"] * (os.geteuid() == 0)]
    command = [browser, *flags, "--dump-dom", (tmp_path / "page.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    seen = json.loads(html.unescape(re.search(r"<body><pre>(.*)</pre>", dom, re.S)[1]))
    assert seen["title"] == "lab: lab report"
    assert all(
        text in seen["text"]
        for text in (SUBJECT, MARKUP, "猫", "keep averaged → last", "identical")
    )
    assert all(loaded for _, loaded in seen["images"])
    assert {"pictures: mistakes", "Learning curves of the runs on moons"} <= dict(
        seen["images"]
    ).keys()
    assert (seen["frames"], seen["places"]) == (5, [0, -390])


def test_a_report_on_a_commit_does_not_borrow_another_models_figures(drawn, tmp_path):
    drawn.cli("report", "workspace", "HEAD", "-o", tmp_path / "old.html")
    page = (tmp_path / "old.html").read_text()
    assert 'alt="pictures: mistakes"' not in page
    assert 'alt="unit: line"' in page


def test_class_names_stay_text_in_a_spreadsheet(drawn):
    assert "\n'=1+1," in (drawn.lab.results("pictures") / "classes.csv").read_text()


def test_the_boundary_has_a_frame_before_training_and_one_for_each_epoch(drawn):
    run = view_of(drawn.lab, "unit")
    assert run.boundary["epochs"].tolist() == [0, 1, 2, 3, 4]
    assert Image.open(drawn.lab.figures("unit") / "boundary.gif").n_frames == 5
    _, contours, zeros, ones, _ = boundary.frame(
        new_figure(4, 4)[1][0], run, 4, boundary.Options().levels
    )
    w, b, (x, y) = run.layer["w"][0], run.layer["b"][0], (run.boundary[key] for key in "xy")
    for path, level in zip(contours.get_paths(), (0.3, 0.5, 0.7), strict=True):
        np.testing.assert_allclose(1 / (1 + np.exp(-path.vertices @ w - b)), level, atol=1e-3)
    assert [dashes is None for _, dashes in contours.get_linestyle()] == [False, True, False]
    for label, marks in enumerate((zeros, ones)):  # white is right, black is wrong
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
        name="run", classes=["a", "b"], about={"linear": True}, boundary=sample, layer=layer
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


def test_the_textbook_trace_has_every_correction_with_its_line_in_view(empty):
    with empty.params() as params:
        params["datasets"] = {"book": LESSONS["datasets"]["book"]}
        params["runs"] = {"book": LESSONS["runs"]["perceptron_textbook"]}
    empty.make()
    assert empty.metrics("book")["linear"] == {"w1": 1, "w2": 1, "b": -3, "alpha": [2, 0, 5]}
    panels = trace.draw(view_of(empty.lab, "book"), trace.Options()).axes[:7]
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
