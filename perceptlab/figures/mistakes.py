"""The test images that the model got wrong with the most confidence."""

import numpy as np
from matplotlib.figure import Figure

from perceptlab.drawing.canvas import abridged, as_pictures, captioned_images, short
from perceptlab.drawing.view import RunView
from perceptlab.options import PluginOptions, option


class Options(PluginOptions):
    count: int = option(24, "How many to show.", ge=1, le=200)


def draw(run: RunView, options: Options) -> Figure | None:
    y, predicted = run.test["y"], run.test["predicted"][0]
    wrong = np.flatnonzero(predicted != y)
    if not (run.image_shape and run.classes and run.split == "test" and len(wrong)):
        return None
    chances = run.test.get("probability")
    confidence = run.test["margin"] if chances is None else chances
    worst = wrong[np.lexsort((-run.test["margin"][wrong], -confidence[wrong]))][: options.count]
    captions = [
        f"is {abridged(run.classes[y[at]], 11)}\nsaid {abridged(run.classes[predicted[at]], 11)}\n"
        + (f"margin {confidence[at]:.3g}" if chances is None else f"{chances[at]:.1%} sure")
        for at in worst
    ]
    title = (
        f"{short(run.name, 24)}, seed {run.seeds[0]}\nthe most confident mistakes on test images"
    )
    pictures = as_pictures(run.examples("test").x[worst])
    return captioned_images(pictures, captions, title, 6, cmap="gray_r")
