"""Draws every figure that applies to a run, side by side, and saves them."""

from perceptlab.base.files import json_text, write
from perceptlab.base.npz import Archive
from perceptlab.base.spec import Spec
from perceptlab.base.workers import side_by_side
from perceptlab.drawing.canvas import encode, use_style
from perceptlab.drawing.view import RunView
from perceptlab.kit import finding
from perceptlab.lab.layout import Lab


def view_of(lab: Lab, name: str) -> RunView:
    outcomes = Archive(lab.outcomes(name))
    dataset = lab.dataset(outcomes.about["specs"]["train"]["options"]["dataset"])
    return RunView(name, outcomes, lab.results(name), dataset)


def plot_run(lab: Lab, name: str, spec: Spec, plugins_from: Lab | None = None) -> list[str]:
    """The names of the files drawn."""
    use_style()
    run = view_of(lab, name)
    for earlier in lab.drawn_files(name):
        earlier.unlink()
    plugins = {
        figure: finding.load((plugins_from or lab).root, module)
        for figure, module in spec.plugins.items()
    }
    options = {f: finding.typed_options(plugin, spec.options[f]) for f, plugin in plugins.items()}

    def draw(figure: str) -> dict[str, bytes]:
        drawn, files = plugins[figure].draw(run, options[figure]), {}
        for stem, picture in (drawn if isinstance(drawn, dict) else {figure: drawn}).items():
            if picture is not None:
                suffix, content = encode(picture)
                files[f"{stem}{suffix}"] = content
        return files

    files = dict(
        f for drawn in side_by_side(draw, list(plugins), brief=True) for f in drawn.items()
    )
    # The index comes first, so that a stage that is cut off leaves no file that it does not list.
    index = {"weights": run.about["weights"], "files": list(files)}
    write(lab.figure_index(name), json_text(index))
    for file, content in files.items():
        write(lab.figures(name) / file, content)
    return list(files)
