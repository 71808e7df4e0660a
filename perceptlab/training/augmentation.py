"""Random changes to a batch of images that leave their classes as they were."""

import numpy as np
import torch
from torch import Tensor

from perceptlab.options.runs import DescentOptions


def augment(x: Tensor, options: DescentOptions, rng: np.random.Generator) -> Tensor:
    """Change a batch [images, channels, height, width], which may be overwritten.

    The batch is in random order, so any slice of it is a random choice of images. Treating whole
    slices alike is much faster than treating each image on its own.
    """
    if options.flip:
        mirrored = x[: rng.binomial(len(x), options.flip)]
        mirrored.copy_(mirrored.flip(-1))
    if options.erase:
        _erase(x, options.erase, rng)
    if options.shift:
        _shift(x[len(x) - rng.binomial(len(x), options.augmented) :], options.shift, rng)
    return x


def _erase(x: Tensor, side: int, rng: np.random.Generator) -> None:
    count, channels, height, width = x.shape
    chosen = np.flatnonzero(rng.random(count) < 0.5)
    span = np.arange(min(side, 2 * max(height, width))) - min(side // 2, max(height, width))
    rows = (rng.integers(height, size=(len(chosen), 1, 1)) + span[:, None]).clip(0, height - 1)
    columns = (rng.integers(width, size=(len(chosen), 1, 1)) + span).clip(0, width - 1)
    for channel in range(channels):
        cells = ((chosen[:, None, None] * channels + channel) * height + rows) * width + columns
        x.view(-1).index_fill_(0, torch.from_numpy(cells.ravel()).to(x.device), 0)


def _shift(x: Tensor, most: int, rng: np.random.Generator) -> None:
    count, _, height, width = x.shape
    padded, moves = torch.nn.functional.pad(x, [most] * 4), 2 * most + 1
    sizes, start = rng.multinomial(count, np.full(moves**2, moves**-2.0)), 0
    for move in rng.permutation(np.flatnonzero(sizes)).tolist():
        (down, across), some = divmod(move, moves), slice(start, start + sizes[move])
        x[some] = padded[some, :, down : down + height, across : across + width]
        start = some.stop
