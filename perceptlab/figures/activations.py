"""ReLU, sigmoid and tanh with their derivatives, for the lesson on hidden layers."""

from collections.abc import Callable

import numpy as np
from matplotlib.figure import Figure

from perceptlab.drawing.canvas import legend_below, new_figure
from perceptlab.drawing.view import RunView

# In NumPy, since drawing does not import torch. A test holds these to the activation plugins.
FUNCTIONS: dict[str, tuple[str, Callable[[np.ndarray], np.ndarray]]] = {
    "relu": ("max(z, 0)", lambda z: np.maximum(z, 0)),
    "sigmoid": ("1 / (1 + exp(-z))", lambda z: 1 / (1 + np.exp(-z))),
    "tanh": ("tanh(z)", np.tanh),
}


def draw(run: RunView, options: None) -> Figure | None:
    if not (
        run.boundary and run.options.get("hidden") and run.options.get("activation") in FUNCTIONS
    ):
        return None
    figure, panels = new_figure(
        6.4, 2.9, len(FUNCTIONS), left=0.45, top=0.55, bottom=0.85, gaps=(0.35, 0)
    )
    z = np.linspace(-4, 4, 800)
    for axes, (name, (formula, f)) in zip(panels, FUNCTIONS.items(), strict=True):
        axes.plot(z, f(z), label="f(z)")
        axes.plot(z, np.gradient(f(z), z), linestyle="dashed", label="f'(z)")
        axes.set(title=f"{name}\n{formula}", xlabel="z", xticks=[-4, 0, 4])
        axes.locator_params(axis="y", nbins=5)
        axes.grid()
    legend_below(figure, panels[0])
    return figure
