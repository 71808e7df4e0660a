"""Draws every figure that applies to a run, side by side, and saves them."""

from perceptlab import registry
from perceptlab.drawing.canvas import encode, use_style
from perceptlab.drawing.view import RunView, drawn_files
from perceptlab.layout import Lab
from perceptlab.pipeline.spec import Spec
from perceptlab.storage import json_text, write
from perceptlab.workers import side_by_side


def plot_run(lab: Lab, name: str, spec: Spec, plugins_from: Lab | None = None) -> list[str]:
    """The names of the files drawn."""
    use_style()
    run = RunView(lab, name)
    for earlier in drawn_files(lab, name):
        earlier.unlink()
    plugins = {
        figure: registry.load(plugins_from or lab, module)
        for figure, module in spec.plugins.items()
    }
    options = {f: registry.typed_options(plugin, spec.options[f]) for f, plugin in plugins.items()}

    def draw(figure: str) -> list[str]:
        drawn, files = plugins[figure].draw(run, options[figure]), []
        for stem, picture in (drawn if isinstance(drawn, dict) else {figure: drawn}).items():
            if picture is not None:
                suffix, content = encode(picture)
                files.append(f"{stem}{suffix}")
                write(lab.figures(name) / files[-1], content)
        return files

    files = [file for drawn in side_by_side(draw, list(plugins), brief=True) for file in drawn]
    write(lab.figure_index(name), json_text({"weights": run.about["weights"], "files": files}))
    return files
