"""Draws every figure that applies to a run, side by side, and saves them."""

from perceptlab import registry
from perceptlab.drawing.canvas import encode, use_style
from perceptlab.drawing.view import RunView
from perceptlab.layout import Lab
from perceptlab.pipeline.spec import Spec
from perceptlab.storage import write
from perceptlab.workers import side_by_side


def plot_run(lab: Lab, name: str, spec: Spec) -> None:
    use_style()
    run = RunView(lab, name)
    plugins = {figure: registry.load(lab, module) for figure, module in spec.plugins.items()}
    options = {f: registry.typed_options(plugin, spec.options[f]) for f, plugin in plugins.items()}

    def draw(figure: str) -> None:
        drawn = plugins[figure].draw(run, options[figure])
        for stem, picture in (drawn if isinstance(drawn, dict) else {figure: drawn}).items():
            if picture is not None:
                suffix, content = encode(picture)
                write(lab.figures(name) / f"{stem}{suffix}", content)

    side_by_side(draw, list(plugins))
    write(lab.figures_source(name), run.about["weights"])
