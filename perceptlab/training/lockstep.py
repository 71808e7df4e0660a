"""Trains the table network's members together, a stretch of steps at a time."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from perceptlab.data.dataset import Split
from perceptlab.training.arithmetic import fast_products
from perceptlab.training.ramps import expand, fit_ramps, stacked
from perceptlab.training.stack import Stack, forward

SAMPLE = 2048  # rows on which the inputs are centred
MOST_EXPANDED = 60_000_000  # values; larger tables are expanded batch by batch
WARM_UP = 0.15


@dataclass(frozen=True)
class Plan:
    """The options, with those filled in that follow from the data."""

    classes: int  # 1 for a number
    coded: list[bool]
    hidden: list[int]
    steps: int
    pauses: int
    batch: int
    lr: float
    weight_decay: float
    dropout: float
    bins: int
    steepness: float
    damped: int  # directions of the inputs
    balanced: bool


class Pause(NamedTuple):
    step: int
    tensors: dict[str, Tensor]  # the ramps, and the running average of the parameters
    scores: Tensor  # of the last few batches: [members, rows, outputs]
    targets: Tensor


def train(plan: Plan, splits: Sequence[Split], rng: np.random.Generator) -> Iterator[Pause]:
    generator, keep = torch.Generator().manual_seed(int(rng.integers(2**63))), 1 - plan.dropout
    rows = Rows(plan, splits, rng)
    stack = _start(plan, rows, generator)
    damping = _strongest_directions(rows.sample, plan.damped, generator) if plan.damped else None
    # Drawing dropout masks is slow, so one long one is drawn, and windows are cut from it.
    window = plan.batch * max(plan.hidden, default=1)
    pool = (torch.rand(len(splits), 4 * window, generator=generator) < keep) / keep
    average, recent, done = stack.flat.clone(), deque[tuple[Tensor, Tensor]](maxlen=8), 0

    # Small tables are soon learned by heart, so the early pauses are close together.
    ends = np.ceil(plan.steps * (np.arange(2, plan.pauses + 2) / (plan.pauses + 1)) ** 2)
    for end in np.unique(ends).astype(int).tolist():
        with fast_products(plan.batch * stack.p["w0"][0].numel(), pool.device, torch.float32):
            for step in range(done + 1, end + 1):
                inputs, y, weight = rows.batch(step - 1)
                masks = [
                    pool.narrow(1, start, plan.batch * units).unflatten(1, (plan.batch, units))
                    for units in (plan.hidden if plan.dropout else ())
                    for start in [int(rng.integers(3 * window))]
                ]
                *x, z = forward(stack.p, inputs, masks)
                error = (z.mT.softmax(1).mT if plan.classes > 1 else z) - y
                stack.backward(x, (weight / plan.batch * error).contiguous(), keep)
                if damping is not None:
                    stack.dp["w0"].baddbmm_(damping, damping.mT @ stack.dp["w0"], alpha=-1)
                pace = min(1, step / (WARM_UP * plan.steps)) * (1 - (step - 1) / plan.steps)
                stack.update(plan.lr, plan.weight_decay, pace)
                if step % 4 == 0 or step == end:  # over about the last twentieth of the steps
                    average.lerp_(stack.flat, min(1, max(80 / plan.steps, 8 / (step + 4))))
                recent.append((z, y))
        done, (scores, targets) = end, (torch.cat(part, 1) for part in zip(*recent, strict=True))
        yield Pause(end, rows.ramps | stack.views(average), scores, targets)


class Rows:
    """Each member's training rows, served as inputs in an order of its own."""

    def __init__(self, plan: Plan, splits: Sequence[Split], rng: np.random.Generator) -> None:
        self.plan = plan
        self.x = [torch.from_numpy(split.x) for split in splits]
        self.ramps = stacked(
            [fit_ramps(x, plan.coded, plan.bins, plan.steepness) for x, _ in splits]
        )
        count, sizes = plan.steps * plan.batch, [len(y) for _, y in splits]
        passes = [[rng.permutation(n) for _ in range(max(count, SAMPLE) // n + 1)] for n in sizes]
        self.order = torch.from_numpy(
            np.stack([np.hstack(p)[: max(count, SAMPLE)] for p in passes])
        )
        self.first = torch.from_numpy(np.cumsum([0, *sizes[:-1]]))[:, None]  # of each, in `y`
        self.y = torch.from_numpy(np.hstack([y for _, y in splits]))
        self.sample = self._expanded(self.order[:, : min(SAMPLE, max(sizes))])
        self.ramps["mean"] = self.sample.mean(1, keepdim=True)
        self.sample -= self.ramps["mean"]
        self.ready: Tensor | None = None
        if sum(sizes) * self.sample.shape[2] <= MOST_EXPANDED and count > max(sizes):
            self.ready = torch.empty(sum(sizes), self.sample.shape[2])
            for at, (x, ready) in enumerate(zip(self.x, self.ready.split(sizes), strict=True)):
                own = {name: tensor[at : at + 1] for name, tensor in self.ramps.items()}
                for piece, place in zip(x.split(512), ready.split(512), strict=True):
                    place.copy_(expand(own, piece[None])[0])
        self.shares = (
            self.y.bincount(minlength=plan.classes) / len(self.y) if plan.classes > 1 else None
        )

    def _expanded(self, rows: Tensor) -> Tensor:
        return expand(
            self.ramps, torch.stack([x[own] for x, own in zip(self.x, rows, strict=True)])
        )

    def batch(self, step: int) -> tuple[Tensor, Tensor, Tensor | float]:
        """Inputs, targets and weights, each [members, rows, ...]."""
        rows = self.order[:, step * self.plan.batch : (step + 1) * self.plan.batch]
        places = rows + self.first
        if self.ready is None:
            inputs = self._expanded(rows)
        else:
            inputs = self.ready.index_select(0, places.flatten()).unflatten(0, rows.shape)
        y = self.y[places]
        if self.shares is None:
            return inputs, y[..., None], 1.0
        weight = 1 / (self.plan.classes * self.shares[y, None]) if self.plan.balanced else 1.0
        return inputs, torch.nn.functional.one_hot(y, self.plan.classes).float(), weight


def _start(plan: Plan, rows: Rows, generator: torch.Generator) -> Stack:
    """The last layer starts at zero, so the network starts by guessing the classes' shares."""
    columns = len(plan.coded)
    stack = Stack(rows.ramps["source"] % columns, columns, [*plan.hidden, plan.classes])
    for k in range(len(plan.hidden)):
        bound = (6 if k == 0 else 1) / math.sqrt(stack.p[f"w{k}"].shape[1])
        stack.p[f"w{k}"].uniform_(-bound, bound, generator=generator)
        stack.p[f"b{k}"].uniform_(-0.5, 0.5, generator=generator)
    if rows.shares is not None and not plan.balanced:
        stack.p[f"b{len(plan.hidden)}"] += (rows.shares + 1e-4).log()
    stack.p["input_scale"] += 1
    stack.p["column_scale"] += 1
    return stack


def _strongest_directions(inputs: Tensor, count: int, generator: torch.Generator) -> Tensor:
    """[members, inputs, count]: V such that dw - V V^T dw is damped along the strongest directions.

    Neighbouring ramps are nearly the same input, and what they share would swamp the gradient.
    """
    members, rows, size = inputs.shape
    basis = torch.randn(members, size, min(count, rows, size), generator=generator)
    for _ in range(2):  # each pass turns it further towards them
        basis = torch.linalg.qr(inputs.mT @ (inputs @ basis)).Q
    seen = inputs @ basis
    variances, turn = torch.linalg.eigh(seen.mT @ seen / rows)  # the weakest first
    variances = variances[:, None].clamp_min(0) + 0.05
    return (basis @ turn * (1 - variances[..., :1] / variances).sqrt()).contiguous()
