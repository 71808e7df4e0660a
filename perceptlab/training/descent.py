"""Gradient descent: the one loop over epochs and batches. Each network makes its own step."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from perceptlab.base.npz import Arrays
from perceptlab.errors import Diverged, LabError
from perceptlab.options.runs import DescentOptions
from perceptlab.training.arithmetic import (
    fast_products,
    find_device,
    machine,
    working_type,
)
from perceptlab.training.batches import Batch, Batches, as_floats
from perceptlab.training.goals import decide
from perceptlab.training.model import Epoch, Model, Task
from perceptlab.training.modules import ModuleNetwork
from perceptlab.training.networks import Network
from perceptlab.training.schedules import RunningAverage, schedule

RUNAWAY = 100  # a loss this many times the first one has diverged, even if it is still finite
SCORED_AT_ONCE = 512


class GradientModel(Model):
    """Trains a `Network`, or the `nn.Module` that a function builds."""

    reads_bytes = True

    def __init__(
        self, network: Network | Callable[[], nn.Module], options: DescentOptions, task: Task
    ) -> None:
        self.options, self.task, self.device = options, task, find_device(options.device)
        torch.set_num_threads(options.threads)
        self.dtype = working_type(options.precision, self.device)
        with self.seeded(int(task.rng.integers(2**63))):
            if not isinstance(network, Network):
                network = ModuleNetwork(network(), options, task)
            self.network = network
            # A first pass shows the number of outputs, and lets lazy layers take their shapes.
            self.widest = 0
            self.outputs = self.scores(np.zeros((2, *task.shape), np.float32)).shape[1]
        self.widest = max((p.numel() for p in self.network.parameters), default=0)
        self.is_linear = self.network.is_linear
        has_chances = self.network.probabilities(torch.zeros(1, self.outputs)) is not None
        self.can_regress = not has_chances and options.class_weights == "equal"
        if self.outputs not in (task.classes, task.units):
            raise LabError(f"the model gives {self.outputs} scores for {task.classes} classes.")

    def fit(self, x: np.ndarray, y: np.ndarray) -> Iterator[Epoch]:
        options, network = self.options, self.network
        inputs, labels = torch.from_numpy(x).to(self.device), torch.from_numpy(y).to(self.device)
        batches = Batches(inputs, labels, options, self.task.rng, network.smallest_batch)
        targets, importance = self.targets(options.label_smoothing), self._importance(labels)
        rates = schedule(options, options.epochs * batches.per_epoch)
        average = RunningAverage(network, options.average * batches.per_epoch)
        limit = RUNAWAY * max(1.0, self.loss(self.scores(x[:256]), y[:256]))
        seed, number, recent = int(self.task.rng.integers(2**63)), 0, deque[Batch](maxlen=2)

        while number < options.epochs and not batches.used_up:
            with self.seeded(seed + number), self._computing(batches.size, training=True):
                for _ in range(min(options.log_every, options.epochs - number)):
                    number, seen = number + 1, []
                    for batch, truth in batches.epoch(number, self.dtype):
                        network.set_rate(next(rates))
                        weight = 1.0 if importance is None else importance.index_select(0, truth)
                        z = network.step(self._shaped(batch), targets(truth), weight)
                        if not isinstance(z, Tensor):
                            raise LabError("`step` must end by returning the batch's scores.")
                        average.update()
                        seen.append((z.detach(), truth))
                    recent.extend(seen[-2:])
                    if batches.used_up:
                        break

            scores, truth = map(torch.cat, zip(*seen, strict=True))
            loss = self.mean_loss(scores, truth)
            if not loss < limit:
                raise Diverged(f"the loss reached {loss:.3g} in epoch {number}")
            right = int((decide(scores) == truth).sum()) / len(truth)
            accuracy = None if self.task.is_regression else right
            notes, settled = self._settling(number, recent)
            stop = settled or ("no fresh examples left" if batches.used_up else None)
            with average.in_use():
                yield Epoch(number, loss, accuracy, notes | self._gradient_sizes(), stop)

    def prepare(self, x: np.ndarray, y: np.ndarray) -> None:
        self.network.set_rate(0.0)  # which makes the optimizer: torch's take a second to import

    def _settling(self, number: int, recent: deque[Batch]) -> tuple[dict[str, float], str | None]:
        """The first lesson's stopping rule, on the last two batches."""
        options = self.options
        if options.stop_loss is None:
            return {}, None
        *before, last = (self.mean_loss(*batch) for batch in recent)
        change = abs(last - before[0]) if before else last
        settled = (
            number >= options.min_epochs
            and last <= options.stop_loss
            and change <= options.stop_change
        )
        return {"batch_loss": last, "batch_change": change}, "loss settled" if settled else None

    def _gradient_sizes(self) -> dict[str, float]:
        """The root mean square of each layer's weight gradient, in the last step."""
        layers = [gradient for gradient in self.network.last_gradients() if gradient.ndim > 1]
        sizes = (float(gradient.double().square().mean().sqrt()) for gradient in layers)
        return {f"gradient_{at}": size for at, size in enumerate(sizes, 1) if len(layers) > 1}

    @contextmanager
    def seeded(self, seed: int) -> Iterator[None]:
        """`nn` layers draw from torch's global generator: lend it to this seed, then restore it."""
        with torch.random.fork_rng([self.device] if self.device.type == "cuda" else []):
            torch.default_generator.manual_seed(seed)
            if self.device.type == "cuda":
                torch.cuda.manual_seed_all(seed)
            yield

    @contextmanager
    def _computing(self, rows: int, training: bool) -> Iterator[None]:
        self.network.set_training(training)
        dtype = self.dtype if training else torch.float32
        with (
            torch.set_grad_enabled(training),
            fast_products(rows * self.widest, self.device, dtype),
        ):
            yield

    def _shaped(self, x: Tensor) -> Tensor:
        return x.flatten(1) if self.network.flat else x

    def targets(self, smoothing: float = 0.0) -> Callable[[Tensor], Tensor]:
        """From labels [examples] to what the outputs should be, [examples, outputs]."""
        if self.task.is_regression:
            return lambda numbers: numbers[:, None]
        classes, wrong = self.task.classes, self.network.wrong_target
        one_hot = torch.eye(classes, device=self.device) * (1 - smoothing) + smoothing / classes
        table = (wrong + (1 - wrong) * one_hot)[:, classes - self.outputs :].contiguous()
        return lambda labels: table.index_select(0, labels)

    def _importance(self, labels: Tensor) -> Tensor | None:
        """[classes, 1]: how much an example of each class counts, with a mean of 1."""
        if self.options.class_weights == "equal":
            return None
        counts = labels.bincount(minlength=self.task.classes)
        return (len(labels) / (counts.count_nonzero() * counts.clamp_min(1)))[:, None]

    def mean_loss(self, scores: Tensor, labels: Tensor) -> float:
        return float(self.network.loss(scores.float(), self.targets()(labels)).double().mean())

    def loss(self, scores: np.ndarray, y: np.ndarray) -> float:
        return self.mean_loss(*(torch.from_numpy(a).to(self.device) for a in (scores, y)))

    def scores(self, x: np.ndarray) -> np.ndarray:
        pieces = self._shaped(torch.from_numpy(x).to(self.device)).split(SCORED_AT_ONCE)
        with self._computing(SCORED_AT_ONCE, training=False):
            return torch.cat([self.network.forward(as_floats(p)) for p in pieces]).cpu().numpy()

    def probabilities(self, scores: np.ndarray) -> np.ndarray | None:
        chances = self.network.probabilities(torch.from_numpy(scores))
        return None if chances is None else chances.numpy()

    def traceable(self, x: Tensor) -> tuple[Tensor, Tensor | None]:
        self.network.set_training(False)
        scores = self.network.forward(self._shaped(x))
        return scores, self.network.probabilities(scores)

    def weights(self) -> Arrays:
        return {name: t.detach().cpu().numpy().copy() for name, t in self.network.state().items()}

    def load(self, weights: Arrays) -> None:
        for name, tensor in self.network.state().items():
            tensor.copy_(torch.from_numpy(weights[name]))

    def first_layer(self) -> tuple[np.ndarray, np.ndarray] | None:
        first = [p.detach().cpu().numpy() for p in self.network.parameters[:2]]
        dense = len(first) == 2 and first[0].shape == (*first[1].shape, self.task.inputs)
        return (first[0], first[1]) if dense else None

    def hidden_view(self, x: np.ndarray) -> Arrays:
        with self._computing(len(x), training=False):
            a = self.network.last_hidden(torch.from_numpy(x).to(self.device))
        parts = [] if a is None else [a, *self.network.parameters[-2:]]
        whole = len(parts) == 3 and parts[1].shape == (*parts[2].shape, parts[0].shape[1])
        return {k: p.detach().cpu().numpy() for k, p in zip("awb", parts, strict=False) if whole}

    def environment(self) -> dict[str, str]:
        return machine(self.device, self.dtype)
