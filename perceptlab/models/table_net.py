"""An MLP made for tables, with binned inputs and a learned scale for each column.

training/ramps.py makes its inputs, stack.py has its layers, and lockstep.py trains the members of
all folds at once. An "epoch" is a stretch of steps, after which the held-out rows are scored.
"""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor

from perceptlab.base.npz import Arrays
from perceptlab.data.dataset import Split
from perceptlab.errors import LabError
from perceptlab.options.tables import TableNetOptions
from perceptlab.training import lockstep
from perceptlab.training.arithmetic import fast_products, machine
from perceptlab.training.model import Epoch, Model, Task
from perceptlab.training.ramps import expand
from perceptlab.training.stack import forward

Options = TableNetOptions
READS_COLUMNS = True
SCORED_AT_ONCE = 512


class TableNet(Model):
    can_regress = True

    def __init__(self, options: Options, task: Task) -> None:
        self.options, self.task = options, task
        self.tensors: dict[str, Tensor] = {}  # of this member alone: each [1, ...]

    def plan(self, rows: int) -> lockstep.Plan:
        options, numbers, large = self.options, self.task.is_regression, rows > 150_000
        return lockstep.Plan(
            classes=self.task.classes,
            coded=[count > 0 for count in self.task.categories or [0] * self.task.inputs],
            hidden=options.hidden,
            steps=options.steps or int(np.clip(10 * rows**0.5, 200, 3000 if large else 1500)),
            pauses=min(options.epochs, 3) if large else options.epochs,
            batch=options.batch_size or (512 if large else 256 if rows > 24_000 else 128),
            lr=options.lr or (0.008 if numbers else 0.005),
            weight_decay=options.weight_decay,
            dropout=(0.0 if numbers else 0.15) if options.dropout is None else options.dropout,
            bins=(8 if large else 32 if numbers else 16) if options.bins is None else options.bins,
            steepness=4.0 if numbers else 2.0,
            damped=32 if numbers else 0,
            balanced=options.class_weights == "balanced" and not numbers,
        )

    def fit(self, x: np.ndarray, y: np.ndarray) -> Iterator[Epoch]:
        return (epochs[0] for epochs in self.fit_together([self], [Split(x, y)], [None]))

    @classmethod
    def fit_together(
        cls, models: Sequence[Self], splits: Sequence[Split], held_out: Sequence[Split | None]
    ) -> Iterator[list[Epoch]]:
        plan = models[0].plan(max(len(split.y) for split in splits))
        for number, pause in enumerate(lockstep.train(plan, splits, models[0].task.rng), 1):
            for at, model in enumerate(models):
                model.tensors = {name: t[at : at + 1] for name, t in pause.tensors.items()}
                model.tensors["sharpness"] = torch.ones(1)
            if plan.classes > 1 and not plan.balanced and any(held_out):
                _calibrate(models, held_out)
            z, y = pause.scores.flatten(0, 1), pause.targets.flatten(0, 1)
            truth = y.argmax(1) if plan.classes > 1 else y[:, 0]
            accuracy = float((z.argmax(1) == truth).float().mean()) if plan.classes > 1 else None
            loss = models[0].loss(z.numpy(), truth.numpy())
            yield [Epoch(number, loss, accuracy, {"steps": pause.step})] * len(models)

    def traceable(self, x: Tensor) -> tuple[Tensor, Tensor | None]:
        z = forward(self.tensors, expand(self.tensors, x[None]))[-1][0] * self.tensors["sharpness"]
        return z, None if self.task.is_regression else z.softmax(1)

    def scores(self, x: np.ndarray) -> np.ndarray:
        if not self.tensors:  # untrained
            return np.zeros((len(x), self.task.classes), np.float32)
        largest, rows = SCORED_AT_ONCE * self.tensors["w0"].numel(), torch.from_numpy(x)
        with fast_products(largest, rows.device, torch.float32):
            return torch.cat(
                [self.traceable(part)[0] for part in rows.split(SCORED_AT_ONCE)]
            ).numpy()

    def probabilities(self, scores: np.ndarray) -> np.ndarray | None:
        return None if self.task.is_regression else torch.from_numpy(scores).softmax(1).numpy()

    def loss(self, scores: np.ndarray, y: np.ndarray) -> float:
        if self.task.is_regression:
            return float(np.mean((scores[:, 0] - y) ** 2, dtype=float))
        return float(torch.nn.functional.cross_entropy(torch.tensor(scores), torch.tensor(y)))

    def weights(self) -> Arrays:
        return {name: tensor.numpy().copy() for name, tensor in self.tensors.items()}

    def load(self, weights: Arrays) -> None:
        self.tensors = {name: torch.from_numpy(array) for name, array in weights.items()}

    def environment(self) -> dict[str, str]:
        return machine(torch.device("cpu"), torch.float32)


def _calibrate(models: Sequence[TableNet], held_out: Sequence[Split | None]) -> None:
    """Scale all members' scores by the one factor that gives the least held-out loss.

    Longer training often ranks rows better while it grows too sure, and this keeps the gain.
    """
    some = [
        (m, h.take(slice(None, None, len(h.y) // 2000 + 1)))
        for m, h in zip(models, held_out, strict=True)
        if h
    ]
    scores = torch.from_numpy(np.vstack([model.scores(held.x) for model, held in some]).T.copy())
    y = torch.from_numpy(np.hstack([held.y for _, held in some]))[None]
    factors = np.linspace(0.5, 1.4, 19).tolist()
    best = max(factors, key=lambda f: float((f * scores).log_softmax(0).gather(0, y).mean()))
    for model in models:  # averaging members softens them, so lean a little the other way
        model.tensors["sharpness"] = torch.tensor([best * (1.05 if len(models) > 1 else 1)])


def build(options: Options, task: Task) -> TableNet:
    if len(task.shape) != 1:
        raise LabError("table_net is for tables. For images, use `model: mlp_scratch`.")
    torch.set_num_threads(1)
    return TableNet(options, task)
