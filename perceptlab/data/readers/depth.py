"""Brings images of more than 8 bits a pixel, which Pillow would clip, to 8 bits."""

import numpy as np
from PIL import Image

from perceptlab.data.about import Levels

USUAL_BITS = (8, 10, 12, 16)


def is_deep(image: Image.Image) -> bool:
    return image.mode == "F" or image.mode.startswith("I")


def _pixels(image: Image.Image) -> np.ndarray:
    pixels = np.asarray(image).astype(np.float32)
    if not np.isfinite(pixels).all():
        raise ValueError("it holds NaN or infinity")
    return pixels


def extent(image: Image.Image) -> np.ndarray:
    """The least value, the two that enclose nearly all, and the greatest."""
    return np.quantile(_pixels(image), [0, 0.002, 0.998, 1], method="nearest")


def levels_of(extents: np.ndarray) -> Levels:
    """For a set, from each image's `extent`. A few hot pixels do not darken the rest."""
    (least, low), (high, most) = extents[:, :2].min(0).tolist(), extents[:, 2:].max(0).tolist()
    if spread := high - low:
        least, most = max(least, low - spread), min(most, high + spread)
    black = 0.0 if 0 <= least <= most / 2 else least
    return [black, most if most > black else black + 1]


def eight_bits(image: Image.Image, levels: Levels | None) -> Image.Image:
    """With no levels from training, the image gets the least usual depth that holds it."""
    pixels = _pixels(image)
    if levels is None:
        most = float(pixels.max())
        whites = [2.0**bits for bits in USUAL_BITS if most < 2**bits] or [most]
        white = 1.0 if image.mode == "F" and most <= 1 else whites[0]
        levels = [min(0.0, float(pixels.min())), white]
    black, white = levels
    return Image.fromarray(((pixels - black) * (256 / (white - black))).clip(0, 255).astype("u1"))
