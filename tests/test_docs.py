"""The manual's commands, run as a newcomer would type them; and the shape of the code."""

import re
import sys

import pytest
from labs import HAS_ONNXRUNTIME, LESSONS, ROOT, Workbench
from tables import HEADER, as_text, customers

from perceptlab.kit import finding, listing
from perceptlab.lab.layout import Lab

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.M | re.S
    )


def follow(lab, page):
    for key, value in (("user.name", "test"), ("user.email", "test@example.invalid")):
        lab.run("git", "config", key, value)
    return [lab.run("sh", "-ec", block) for block in blocks(page, "sh")]


@pytest.fixture
def lessons(tmp_path):
    return Workbench.new(tmp_path / "lab", lessons=True)


def test_the_lessons_page(lessons):
    sigmoid, forms, xor = follow(lessons, "lessons.md")
    assert "loss settled" in sigmoid
    assert re.search(r"perceptron_primal → perceptron_dual .* identical", forms)
    assert re.search(r"xor_mlp_linear → xor_mlp .* better", xor)


def test_the_walk_through(lessons):
    _, change, rest = follow(lessons, "comparing.md")
    assert re.search(r"xor_mlp .* worse", change)
    assert "lr 0.02 → 0.0002" in change
    assert re.search(r"xor_mlp +identical", rest)
    assert "Lower the rate" in lessons.lab.report.read_text()


def test_the_page_on_own_data(empty):
    empty.write("customers.csv", as_text(customers()))
    empty.write(
        "new_customers.csv", as_text([row[:-1] for row in customers(5, seed=1)], HEADER[:-1])
    )
    follow(empty, "own-data.md")
    assert len((empty.root / "predictions.csv").read_text().splitlines()) == 6
    assert all(
        line in empty.lab.params.read_text()
        for line in blocks("own-data.md", "yaml")[0].splitlines()
    )
    for code in (*blocks("own-data.md", "python"), "\n".join(blocks("python.md", "python"))):
        if HAS_ONNXRUNTIME or "onnxruntime" not in code:
            assert re.search("'(yes|no)'", empty.run(sys.executable, "-c", code))
    assert "probability_yes" in follow(empty, "python.md")[0]


def test_the_page_on_sweeps(lessons):
    grid, search = follow(lessons, "sweeps.md")
    assert "hidden=[8,8]" in grid
    assert "Nothing was changed" in search


def test_the_page_on_plugins(empty):
    assert "ok      activations/leaky" in follow(empty, "plugins.md")[0]
    *examples, test = blocks("plugins.md", "python")
    assert examples == [
        (ROOT / f"perceptlab/kit/templates/{kind}.py").read_text() for kind in finding.KINDS
    ]
    empty.write("test_mine.py", test)
    assert "1 passed" in empty.run(sys.executable, "-m", "pytest", "test_mine.py")


def test_the_parameter_reference_is_current():
    assert (ROOT / "docs/parameters.md").read_text() == listing.reference(Lab(ROOT).root) + "\n"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_nothing_installs_by_bare_name(page):
    text = page.read_text()
    for target, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((?!http)(.*?)\)", text)
    ):
        content = (page.parent / (target or page.name)).read_text(errors="ignore")
        headings = (
            re.sub(r"[^\w -]", "", h).lower().replace(" ", "-")
            for h in re.findall(r"^#+ (.*)", content, re.M)
        )
        assert not anchor or anchor in headings
    assert not re.search(r"""pip install ["']?perceptlab""", text)
    added = "customers", "rows", "rows_linear", "rows_trees"  # by the manual, and by a benchmark
    assert set(re.findall(r"RUN=(\w+)", text)) <= {*LESSONS["runs"], "NAME", *added}


def test_the_layers_hold_and_an_import_from_above_breaks_them(tmp_path):
    copy = Workbench.checkout(tmp_path / "copy", {})
    copy.run("lint-imports")
    copy.write("perceptlab/data/upward.py", "from perceptlab.lab import layout\n")
    assert "perceptlab.data.upward -> perceptlab.lab.layout" in copy.run("lint-imports", fails=True)
