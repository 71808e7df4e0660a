"""Brings a photo of one object to the form of Fashion-MNIST: light on black, cropped, centred."""

import numpy as np
from PIL import Image

WORKING_SIDE = 224


def silhouette(photo: Image.Image, side: int) -> np.ndarray:
    """[side, side] bytes. The photo's edge should show a plain background."""
    gray = np.asarray(photo.convert("L"))
    if gray.shape == (side, side) and gray[:: side - 1, :: side - 1].mean() < 100:
        return gray  # dark corners at this very size: it is in the training form already
    from scipy import ndimage

    small = photo.copy()
    small.thumbnail((WORKING_SIDE, WORKING_SIDE), Image.Resampling.BOX)
    contrast, noise = _against_background(np.asarray(small, float))
    strength = np.abs(contrast).max(-1)
    patches, count = ndimage.label(
        strength > max(4 * noise, 0.08 * strength.max(), 2), np.ones((3, 3))
    )
    if not count:
        return np.zeros((side, side), np.uint8)
    areas = np.bincount(patches.ravel())[1:]
    inside = ndimage.binary_fill_holes(
        np.isin(patches, 1 + np.flatnonzero(areas >= areas.max() / 20))
    )
    (box,) = ndimage.find_objects(inside.astype(int))
    crop = Image.fromarray((np.abs(contrast).mean(-1) * inside)[box].astype(np.float32))
    width, height = (max(1, round(side * length / max(crop.size))) for length in crop.size)
    shrunk = np.asarray(crop.resize((width, height), Image.Resampling.BOX))
    top, left, canvas = (side - height) // 2, (side - width) // 2, np.zeros((side, side), np.uint8)
    canvas[top : top + height, left : left + width] = np.round(255 * shrunk / shrunk.max())
    return canvas


def _against_background(pixels: np.ndarray) -> tuple[np.ndarray, float]:
    """Each pixel minus the background, and the background's noise.

    The background is a plane fitted to the picture's edge, which allows for uneven light. Edge
    pixels far from the fit are left out, since the object may touch the edge.
    """
    rows, columns = np.indices(pixels.shape[:2])
    place = np.stack([np.ones_like(rows), rows, columns], axis=-1)
    edge = np.ones(rows.shape, bool)
    edge[1:-1, 1:-1] = False
    contrast = pixels - np.median(pixels[[0, 0, -1, -1], [0, -1, 0, -1]], axis=0)
    for _ in range(3):
        distance = np.abs(contrast).max(-1)
        plain = edge & (distance <= 2 * np.quantile(distance[edge], 0.4))
        contrast = pixels - place @ np.linalg.lstsq(place[plain], pixels[plain], rcond=None)[0]
    return contrast, float(np.abs(contrast[plain]).max(-1).mean())
