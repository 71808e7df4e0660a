"""The report in a real browser: on a desk, on a phone and on paper."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from labs import ROOT, SMALL, Workbench
from tables import table

MARKUP = "<img src=x onerror=\"document.title='hacked'\">$\\frac$"
SUBJECT = "</title><script>document.title='hacked'</script> & more"
LONG = "a_run_whose_name_goes_on_and_on_and_on_and_on"
PICTURES = f"""
import numpy as np
from perceptlab.data.dataset import Dataset, Split

def load(options):
    names = [{MARKUP!r}, "=1+1", "猫", *(f"a rather long class {{k}}" for k in range(3, COUNT))]
    x = np.random.default_rng(0).integers(256, size=(600, 3, 6, 5), dtype=np.uint8)
    rows = Split(x, np.arange(600) % COUNT)
    return Dataset(rows.take(slice(400)), rows.take(slice(400, None)), names)
"""
VERDICTS = (
    "worse",
    "better",
    "stale",
    "incomparable",
    "added",
    "removed",
    "inconclusive",
    "identical",
)
CLIPPED = """[...document.querySelectorAll("body *:not(.window img)")]
  .filter(e => e.getBoundingClientRect().right > document.documentElement.clientWidth + 0.5)
  .map(e => e.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """A commit, and then an edit that earns each verdict."""
    rule = {"model": "rosenblatt_primal", "epochs": 2, "seeds": [0]}
    linear = {"model": "mlp_scratch", "hidden": [], "seeds": [0, 1, 2], "epochs": 8, "lr": 0.1}
    runs = {
        "unit": {"dataset": "moons", "model": "sigmoid_unit", "epochs": 4, "seeds": [0]},
        "slow": {"dataset": "moons", "model": "least_squares", "seeds": [0], "lr": 0.001}
        | {"optimizer": "sgd", "batch_size": "all", "epochs": 10000, "log_every": 2500},
        "moved": {"dataset": "other", **rule},
        "gone": {"dataset": "moons", **rule},
        "edited": {"dataset": "moons", **rule},
        "pictures": {"dataset": "ten", **rule},
        "churn_linear": {"dataset": "churn", **linear},
        "churn_trees": {"dataset": "churn", "model": "boosted_trees", "seeds": [0, 1]},
        "homes": {"dataset": "homes", **linear, "lr": 1e-5},
    }
    moons = SMALL["datasets"]["moons"]
    datasets = {
        "moons": moons,
        "other": moons,
        "ten": {"source": "ten"},
        "many": {"source": "many"},
    }
    files = {
        name: {"path": f"{name}.csv", "target": target, "folds": 2}
        for name, target in (("churn", "churned"), ("homes", "price"))
    }
    root = tmp_path_factory.mktemp("story") / "lab"
    lab = Workbench.new(root, {"datasets": datasets, "files": files, "runs": runs})
    for name, count in (("ten", "10"), ("many", "100")):
        lab.write(f"plugins/datasets/{name}.py", PICTURES.replace("COUNT", count))
    spend, age, noise = np.random.default_rng(0).normal(size=(3, 500)).round(3)
    churned = np.where(spend + noise / 2 > 0.8, "Yes", "No")
    lab.write("churn.csv", table(spend=spend, age=age, churned=churned))
    lab.write(
        "homes.csv", table(area=spend, age=age, price=(9e4 + 2e4 * spend + 5e3 * noise).round())
    )
    lab.make()
    lab.commit(SUBJECT)
    with lab.params() as params:
        del params["runs"]["gone"]
        params["runs"][LONG] = {"dataset": "many", **rule}
        params["datasets"]["other"]["seed"] = 1
    lab.set("pictures", keep="last")
    lab.set("churn_linear", lr=1e-5)
    lab.set("homes", lr=0.1)
    lab.make()
    lab.set("edited", epochs=3)
    shutil.rmtree(lab.lab.figures("slow"))
    lab.make("report")
    return lab


@pytest.fixture(scope="module")
def browser():
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    if not (path := next(found, None)):
        pytest.skip("needs Chromium on PATH")
    flags = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def visit(browser, story):
    def visit(path=story.lab.report, width=1200, **options):
        page = browser.new_page(viewport={"width": width, "height": 800}, **options)
        page.goto(path.as_uri())
        return page

    yield visit
    for context in browser.contexts:
        context.close()


def words(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_text_contents()]


def unfold(page):
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")


def frame_in_view(page):
    """The column and row of the contact sheet."""
    sheet, window = (
        page.locator(f"#run-unit .window{part}").bounding_box() for part in (" img", "")
    )
    return tuple(
        round((window[a] - sheet[a]) / window[b], 2) for a, b in (("x", "width"), ("y", "height"))
    )


def test_the_first_screen_says_what_changed_in_which_direction(story, visit):
    page, found = visit(), {row["run"]: row for row in story.json("compare")}
    answer = page.locator("#answer").bounding_box()
    assert answer["y"] + answer["height"] < 800
    said = dict(line.split(" ", 1) for line in words(page, "#answer li"))
    assert tuple(said) == VERDICTS
    old, new = (found["churn_linear"][side]["mean"] for side in ("before", "after"))
    assert said["worse"].startswith(
        f"churn_linear got worse: validation log loss rose by {new - old:.4f}, "
        f"from {old:.4f} to {new:.4f} (lower is better), and accuracy fell by "
    )
    assert said["worse"].endswith("Changed: lr from 0.1 to 1e-05.")
    assert said["better"].startswith("homes got better: validation RMSE fell by ")
    assert said["stale"].startswith("edited cannot be judged: in workspace, ")
    assert said["incomparable"].startswith("moved cannot be compared with before: ")
    assert said["added"].startswith(f"{LONG} is new, with test accuracy ")
    assert said["removed"] == "gone is no longer in the lab."
    assert "keep from averaged to last. It may be chance: one seed" in said["inconclusive"]
    assert said["identical"] == "unit, slow and churn_trees are unchanged."


def test_it_works_offline_shows_markup_as_text_and_its_links_arrive(story, visit):
    assert not re.search(r"https?://", story.lab.report.read_text())
    page = visit()
    page.click("#contents a[href='#run-pictures']")
    assert page.get_by_alt_text("pictures: mistakes").is_visible()
    assert page.title() == "lab: lab report"
    assert all(text in page.inner_text("body") for text in (SUBJECT, MARKUP, "猫"))
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("[...document.links].every(link => document.querySelector(link.hash))")
    assert "figures are not here" in words(page, "#run-slow")[0]


def test_a_table_of_classes_is_explained(story, visit):
    page, test = visit(), story.metrics("churn_trees")["test"]
    (text,) = words(page, "#data-churn")
    no, yes, precision = (
        [float(cell) for cell in words(page, f"#run-churn_trees tbody tr:nth-child({row}) td")[:2]]
        for row in (1, 2, 3)
    )
    assert precision[1] == pytest.approx(100 * yes[1] / (yes[1] + no[1]), abs=0.05)
    for sentence in (
        "The task is to predict “churned”, which is “No” or “Yes”. Use churn_trees",
        f"churn_trees is right {test['accuracy']:.1%} of the time",
        f"Of the {sum(yes):g} rows that are “Yes”, it catches {yes[1]:g} ",
        f"{precision[1]}% of its alarms are right",
        "better churn_trees (the trees) clearly beats guessing",
        "worse churn_linear (the linear model) is clearly worse than churn_trees (the trees)",
        "churn_trees relies on “spend”",
        "so rows are split at random. The training rows form 2 folds",
        "test_share: 0.2",
    ):
        assert sentence in text
    guessing = words(page, "#data-churn .wide tr:last-child td")
    assert guessing[:3] == [f"{test['baseline']['accuracy']:.2%}", "-", "50.00%"]


def test_a_table_of_numbers_is_explained(story, visit):
    (text,), test = words(visit(), "#data-homes"), story.metrics("homes")["test"]
    assert "predict “price”, which is a number" in text
    assert f"homes is typically off by {test['mae']:,.0f} " in text
    assert f"guessing the average is off by {test['baseline']['mae']:,.0f}." in text


def test_of_a_hundred_classes_the_weakest_are_listed(visit):
    page = visit()
    assert words(page, f"#run-{LONG} caption")[0].startswith("The 10 of 100 classes")
    assert page.locator(f"#run-{LONG} img[alt$=confusion]").count() == 1


@pytest.mark.parametrize("width", [390, 941])
def test_nothing_is_off_a_narrow_screen(visit, width):
    page = visit(width=width)
    unfold(page)
    assert page.evaluate("document.documentElement.scrollWidth") == width
    assert page.evaluate(CLIPPED) == []
    assert frame_in_view(page) == (1, 1)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler's pdftotext")
@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_paper_has_every_verdict_first_and_whole_numbers(visit, paper):
    page = visit()
    pdf = page.pdf(format=paper)
    text = subprocess.check_output(["pdftotext", "-layout", "-", "-"], input=pdf).decode()
    assert set(VERDICTS) <= set(text.split("\f")[0].split())
    assert re.search(r"^ *slow .* 1 +10000 +epoch", text, re.M)
    assert "log_every: 2500" in text  # which is folded on screen
    page.set_viewport_size({"width": 688, "height": 1000})  # A4 within its margins
    page.emulate_media(media="print")
    assert page.evaluate(CLIPPED) == []


def test_without_scripts_the_boundary_is_the_final_one(visit):
    page = visit(java_script_enabled=False)
    page.click("#run-unit summary")
    assert frame_in_view(page) == (1, 1)  # the fifth, of three to a row
    assert not page.locator("#run-unit input").is_visible()


def test_the_slider_speaks_the_epoch_pauses_and_survives_back(visit):
    page = visit()
    page.clock.install()
    page.clock.pause_at("2100-01-01")
    page.click("#contents a[href='#run-unit']")
    slider = page.get_by_role("slider", name="Epoch of unit")
    button = page.locator("#run-unit button")
    assert slider.get_attribute("aria-valuetext") == "epoch 4"
    button.click()
    page.clock.run_for(600)
    assert (button.inner_text(), frame_in_view(page)) == ("Pause", (2, 0))
    button.click()
    page.clock.run_for(600)
    assert (button.inner_text(), slider.get_attribute("aria-valuetext")) == ("Play", "epoch 2")
    slider.press("ArrowLeft")
    assert frame_in_view(page) == (1, 0)
    page.goto("about:blank")
    page.go_back()
    assert frame_in_view(page) == divmod(int(slider.input_value()), 3)[::-1]


def test_run_narrows_the_report_and_a_commit_borrows_no_other_models_figures(story, tmp_path):
    out = tmp_path / "some.html"
    shutil.copy(story.lab.report, out)  # its own earlier output
    story.cli("report", "workspace", "HEAD", "--run", "unit", "--run", "pic*", "-o", out)
    page = out.read_text()
    assert re.findall(r'id="run-(.*?)"', page) == ["unit", "pictures"]
    assert "churn" not in page
    assert 'alt="pictures: mistakes"' not in page
    assert 'alt="unit: line"' in page
    assert "unit" in story.cli("report", "--run", "unti", fails=True)


def test_results_in_format_1_are_reported(tmp_path):
    old = Workbench(ROOT / "tests" / "format1").copy(tmp_path / "old")
    old.run("git", "init", "-q")
    old.commit("Format 1")
    old.cli("report", "HEAD", "HEAD")
    page = old.lab.report.read_text()
    assert "predict “churned”" in page
    assert (
        "table is right 83.3% of the time. Always guessing the commonest class gets 53.3%" in page
    )


def test_class_names_stay_text_in_a_spreadsheet(story):
    assert "\n'=1+1," in (story.lab.results("pictures") / "classes.csv").read_text()
