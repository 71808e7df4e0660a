"""First-layer weights as pictures: what each unit looks for."""

import numpy as np
from matplotlib.figure import Figure

from perceptlab.drawing.canvas import abridged, captioned_images, short
from perceptlab.drawing.view import RunView
from perceptlab.options import PluginOptions, option


class Options(PluginOptions):
    units: int = option(40, "How many hidden units to show, the strongest first.", ge=1, le=400)


def draw(run: RunView, options: Options) -> Figure | None:
    if not (run.image_shape and run.layer):
        return None
    w = run.layer["w"]
    if run.about["linear"]:
        shown, captions = (
            w[:400],
            [abridged(name, 11) for name in run.classes[-len(w) :][:400]] or ["w"],
        )
    else:
        strongest = np.argsort(-np.linalg.norm(w, axis=1), kind="stable")[: options.units]
        shown, captions = w[strongest], [f"unit {unit}" for unit in strongest]
    scaled = 0.5 + 0.5 * shown / np.abs(shown).max(1, keepdims=True).clip(1e-12)
    key = " (red positive, blue negative)" if run.image_shape[0] != 3 else ""
    title = f"{short(run.name, 24)}, seed {run.seeds[0]}\nfirst-layer weights{key}"
    return captioned_images(
        scaled.reshape(-1, *run.image_shape),
        captions,
        title,
        5 if len(shown) <= 10 else 8,
        cmap="RdBu_r",
    )
