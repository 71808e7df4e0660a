"""The training data: a sample of the points, or one picture of each class."""

import numpy as np
from matplotlib.figure import Figure

from perceptlab.drawing.canvas import (
    abridged,
    as_pictures,
    captioned_images,
    legend_below,
    sample_figure,
    short,
)
from perceptlab.drawing.view import RunView


def draw(run: RunView, options: None) -> Figure | None:
    title = f"The data set {short(run.options['dataset'], 30)}"
    if run.boundary:
        figure, axes = sample_figure(run.boundary["x"], run.boundary["y"], run.classes)
        axes.set_title(f"{title}\n{len(run.boundary['y'])} training points")
        axes.set(xlabel=short(run.axis_names[0], 40), ylabel=short(run.axis_names[1], 40))
        legend_below(figure, axes)
        return figure
    if not (run.image_shape and run.classes):
        return None
    x, y = run.examples("train")
    labels, first = np.unique(y, return_index=True)
    captions = [abridged(run.classes[label], 11) for label in labels[:40]]
    return captioned_images(
        as_pictures(x[first[:40]]), captions, title, 5 if len(captions) <= 10 else 8, cmap="gray_r"
    )
