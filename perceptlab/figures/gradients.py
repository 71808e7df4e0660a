"""The size of each layer's gradient over training, which shows a gradient that vanishes."""

from matplotlib.figure import Figure

from perceptlab.drawing.canvas import epoch_axis, heading, legend_below, line_style, new_figure
from perceptlab.drawing.view import RunView


def draw(run: RunView, options: None) -> Figure | None:
    curves = run.curves
    layers = [name for name in curves if name.removeprefix("gradient_").isdigit()]
    if not any(curves[name].any() for name in layers):
        return None
    figure, (axes,) = new_figure(
        5.4, 3.9, left=0.9, top=0.6, bottom=0.9 + 0.2 * ((len(layers) - 1) // 3)
    )
    for at, name in enumerate(layers):
        end = " (input)" if at == 0 else " (output)" if name == layers[-1] else ""
        style = line_style(at, len(curves["epoch"]))
        axes.plot(curves["epoch"], curves[name], label=f"layer {at + 1}{end}", **style)
    axes.set(yscale="log", ylabel="root mean square of dw")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter("")
    axes.set_ylim(axes.get_ylim()[0] / 3, axes.get_ylim()[1] * 3)  # so that a tick is in view
    heading(figure, run.name, ": gradients at each epoch's end\nmean over seeds")
    epoch_axis(axes)
    legend_below(figure, axes, 3)
    return figure
