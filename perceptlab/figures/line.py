"""Both classes and the line w.x + b = 0 of a linear model in the plane."""

from matplotlib.figure import Figure

from perceptlab.drawing.canvas import heading, legend_below, sample_figure
from perceptlab.drawing.view import RunView


def draw(run: RunView, options: None) -> Figure | None:
    if not (run.boundary and run.about["linear"] and len(run.classes) == 2):
        return None
    w, b = run.layer["w"].astype(float), run.layer["b"].astype(float)
    (w1, w2), bias = (w[0], b[0]) if len(w) == 1 else (w[1] - w[0], b[1] - b[0])
    figure, axes = sample_figure(run.boundary["x"], run.boundary["y"], run.classes)
    axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())  # a distant line must not move the view
    if w2:  # the intercept is -b/w2, not b
        slope, intercept = -w1 / w2, -bias / w2
        label = f"x2 = {slope:.3f} x1 {'-' if intercept < 0 else '+'} {abs(intercept):.3f}"
        axes.axline((0, intercept), slope=slope, color="#222222", label=label)
    elif w1:
        axes.axvline(-bias / w1, color="#222222", label=f"x1 = {-bias / w1:.3f}")
    weights = f"w = ({w1:.3f}, {w2:.3f}), b = {bias:.3f}"
    heading(figure, run.name, f", seed {run.seeds[0]}, on training points\n{weights}")
    legend_below(figure, axes, 2)
    return figure
