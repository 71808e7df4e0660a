"""Serves the training examples in batches, straight from memory."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from perceptlab.errors import LabError
from perceptlab.options.runs import DescentOptions
from perceptlab.training.augmentation import augment

Batch = tuple[Tensor, Tensor]  # inputs, labels


class Batches:
    def __init__(
        self,
        x: Tensor,
        y: Tensor,
        options: DescentOptions,
        rng: np.random.Generator,
        smallest: int = 1,
    ) -> None:
        self.x, self.y, self.options, self.rng = x, y, options, rng
        self.size = batch_size(options, len(y))
        self.cuts = list(range(self.size, len(y) - smallest + 1, self.size))  # no batch too small
        self.per_epoch = options.fresh_batches or len(self.cuts) + 1
        self.augmented = bool(options.shift or options.flip or options.erase)
        if self.augmented and x.ndim != 4:
            raise LabError("`shift`, `flip` and `erase` are for images. Remove them.")
        self.unseen = self._shuffle() if options.fresh_batches else []

    @property
    def used_up(self) -> bool:
        return bool(self.options.fresh_batches) and not self.unseen

    def _shuffle(self) -> list[Tensor]:
        order = torch.from_numpy(self.rng.permutation(len(self.y))).to(self.x.device)
        return list(order.tensor_split(self.cuts))

    def epoch(self, number: int, dtype: torch.dtype = torch.float32) -> Iterator[Batch]:
        augmented = self.augmented and number <= self.options.epochs - self.options.clean_epochs
        if self.options.fresh_batches:
            epoch = self.unseen[: self.per_epoch]
            del self.unseen[: self.per_epoch]
        elif self.per_epoch == 1 and not augmented:  # one batch: its order does not matter
            yield as_floats(self.x, dtype), self.y
            return
        else:
            epoch = self._shuffle()
        for rows in epoch:
            x = as_floats(self.x.index_select(0, rows), dtype)
            y = self.y.index_select(0, rows)
            yield augment(x, self.options, self.rng) if augmented else x, y


def as_floats(x: Tensor, dtype: torch.dtype = torch.float32) -> Tensor:
    """Plain pixels stay bytes until needed: a quarter of the memory, and faster to fetch."""
    return x.to(dtype).div_(255) if x.dtype == torch.uint8 else x.to(dtype)


def batch_size(options: DescentOptions, examples: int) -> int:
    if options.batch_size == "auto":  # a power of two that gives about 64 steps an epoch
        return min(max(1 << (examples // 96).bit_length(), 16), 1024)
    return examples if options.batch_size == "all" else options.batch_size
