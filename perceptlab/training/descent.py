"""Gradient descent: the one training loop of every model that has a gradient."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from perceptlab.archive import Arrays
from perceptlab.errors import Diverged, LabError
from perceptlab.options import GradientOptions
from perceptlab.training.batches import Batches, as_floats
from perceptlab.training.kernels import onednn_from, working_type
from perceptlab.training.losses import CROSS_ENTROPY, Loss, class_targets
from perceptlab.training.model import Epoch, Model, Task, decide
from perceptlab.training.networks import Autograd, Network

RUNAWAY = 100  # a loss this many times the first one has diverged, even if it is still finite
SCORED_AT_ONCE = 512
DECAYS: dict[str, Callable[[float], float]] = {
    "constant": lambda progress: 1.0,
    "linear": lambda progress: 1 - progress,
    "cosine": lambda progress: (1 + math.cos(math.pi * progress)) / 2,
}


class GradientModel(Model):
    """Trains a `Network`, or the `nn.Module` that a function builds, on a loss."""

    reads_bytes = True

    def __init__(
        self,
        network: Network | Callable[[], nn.Module],
        options: GradientOptions,
        task: Task,
        criterion: Loss = CROSS_ENTROPY,
    ) -> None:
        self.options, self.task, self.criterion = options, task, criterion
        self.device = torch.device(options.device)
        if self.device.type == "cuda" and (self.device.index or 0) >= torch.cuda.device_count():
            raise LabError(f"torch finds no {options.device} on this machine. Set `device: cpu`.")
        torch.set_num_threads(options.threads)
        self.dtype = working_type(options.precision, self.device)
        with self.seeded():
            self.network = network if isinstance(network, Network) else Autograd(network())
            self.network.to(self.device)
            # A first pass shows the number of outputs, and lets lazy layers take their shapes.
            self.outputs = self.scores(np.zeros((2, *task.shape), np.float32)).shape[1]
        self.is_linear = self.network.is_linear
        if self.outputs not in (task.classes, task.units):
            raise LabError(f"the model gives {self.outputs} scores for {task.classes} classes.")
        self.recent: deque[tuple[Tensor, Tensor]] = deque(maxlen=2)  # batches: scores, labels

    def fit(self, x: np.ndarray, y: np.ndarray) -> Iterator[Epoch]:
        options, network = self.options, self.network
        inputs, labels = torch.from_numpy(x).to(self.device), torch.from_numpy(y).to(self.device)
        batches = Batches(inputs, labels, options, self.task.rng, self.dtype)
        targets = self.targets(options.label_smoothing)
        importance = self._importance(labels)
        step = network.optimizer(self.task.plugins["optimizer"], options)
        rates = schedule(options, options.epochs * batches.per_epoch)
        average = RunningAverage(network.parameters, options.average * batches.per_epoch)
        limit = RUNAWAY * max(1.0, self.loss(self.scores(x[:256]), y[:256]))

        with self.seeded():
            for number in range(1, options.epochs + 1):
                seen = []
                for batch, truth in batches.epoch(number):
                    scores = network.forward(batch, training=True).float()
                    gradient = self.criterion.gradient(scores, targets.index_select(0, truth))
                    if importance is not None:
                        gradient *= importance.index_select(0, truth)
                    gradient /= truth.shape[0]  # the loss is the mean over the batch
                    step(network.backward(gradient.to(self.dtype)), next(rates))
                    average.update()
                    seen.append((scores, truth))
                self.recent.extend(seen[-2:])

                stop = "no fresh examples left" if batches.used_up else None
                if stop or number % options.log_every == 0 or number == options.epochs:
                    scores, truth = map(torch.cat, zip(*seen, strict=True))
                    loss = self.mean_loss(scores, truth)
                    if not loss < limit:
                        raise Diverged(f"the loss reached {loss:.3g} in epoch {number}")
                    accuracy = int((decide(scores) == truth).sum()) / len(truth)
                    with average.in_use():
                        yield Epoch(number, loss, accuracy, stop=stop)
                if stop:
                    return

    @contextmanager
    def seeded(self) -> Iterator[None]:
        """`nn` layers draw from torch's global generator: lend it to this seed, then restore it."""
        with torch.random.fork_rng([self.device] if self.device.type == "cuda" else []):
            seed = int(self.task.rng.integers(2**63))
            torch.default_generator.manual_seed(seed)
            if self.device.type == "cuda":
                torch.cuda.manual_seed_all(seed)
            yield

    def targets(self, smoothing: float = 0.0) -> Tensor:
        targets = class_targets(self.criterion, self.task.classes, self.outputs, smoothing)
        return targets.contiguous().to(self.device)

    def _importance(self, labels: Tensor) -> Tensor | None:
        """[classes, 1]: how much an example of each class counts, with a mean of 1."""
        if self.options.class_weights == "equal":
            return None
        counts = labels.bincount(minlength=self.task.classes)
        return (len(labels) / (counts.count_nonzero() * counts.clamp_min(1)))[:, None]

    def mean_loss(self, scores: Tensor, labels: Tensor) -> float:
        losses = self.criterion.value(scores, self.targets().index_select(0, labels))
        return float(losses.double().mean())

    def loss(self, scores: np.ndarray, y: np.ndarray) -> float:
        return self.mean_loss(*(torch.from_numpy(a).to(self.device) for a in (scores, y)))

    def scores(self, x: np.ndarray) -> np.ndarray:
        pieces = torch.from_numpy(x).to(self.device).split(SCORED_AT_ONCE)
        scores = [self.network.forward(as_floats(piece), training=False) for piece in pieces]
        return torch.cat(scores).cpu().numpy()

    def probabilities(self, scores: np.ndarray) -> np.ndarray | None:
        convert = self.criterion.probabilities
        return convert(torch.from_numpy(scores)).numpy() if convert else None

    def traceable(self, x: Tensor) -> tuple[Tensor, Tensor | None]:
        scores, convert = self.network.forward(x, training=False), self.criterion.probabilities
        return scores, convert(scores) if convert else None

    def weights(self) -> Arrays:
        return {name: t.cpu().numpy().copy() for name, t in self.network.state().items()}

    def load(self, weights: Arrays) -> None:
        for name, tensor in self.network.state().items():
            tensor.copy_(torch.from_numpy(weights[name]))

    def first_layer(self) -> tuple[np.ndarray, np.ndarray] | None:
        first = [p.detach().cpu().numpy() for p in self.network.parameters[:2]]
        dense = len(first) == 2 and first[0].shape == (*first[1].shape, self.task.inputs)
        return (first[0], first[1]) if dense else None

    def environment(self) -> dict[str, str]:
        cuda = self.device.type == "cuda"
        kernels = torch.backends.cpu.get_cpu_capability()
        kernels += f", oneDNN from {onednn_from():,}" if onednn_from() else ""
        return {
            "torch": str(torch.__version__),
            "kernels": torch.cuda.get_device_name(self.device) if cuda else kernels,
            "arithmetic": str(self.dtype).removeprefix("torch."),
        }


def schedule(options: GradientOptions, steps: int) -> Iterator[float]:
    """The learning rate of each step."""
    rising, decay = round(options.warmup * steps), DECAYS[options.schedule]
    for step in range(rising):
        yield options.lr * (step + 1) / rising
    for step in range(steps - rising):
        yield options.lr * decay(step / (steps - rising))


class RunningAverage:
    """An exponential average of the weights, which smooths out the noise of single batches."""

    def __init__(self, parameters: list[Tensor], steps: float) -> None:
        self.pairs = [(p.detach(), p.detach().clone()) for p in parameters if steps > 1]
        self.span, self.count = steps, 0

    def update(self) -> None:
        self.count += 1
        for current, mean in self.pairs:  # a short memory at first, to forget the random start
            mean.lerp_(current, 1 / min(self.span, 1 + self.count / 4))

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Put the average in the weights' place; training goes on from the weights themselves."""
        kept = [current.clone() for current, _ in self.pairs]
        for current, mean in self.pairs:
            current.copy_(mean)
        yield
        for (current, _), before in zip(self.pairs, kept, strict=True):
            current.copy_(before)
