"""What changes from step to step besides the weights: the rate, and their running average."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from perceptlab.options.runs import DescentOptions
from perceptlab.training.networks import Network

DECAYS: dict[str, Callable[[float], float]] = {
    "constant": lambda progress: 1.0,
    "linear": lambda progress: 1 - progress,
    "cosine": lambda progress: (1 + math.cos(math.pi * progress)) / 2,
}


def schedule(options: DescentOptions, steps: int) -> Iterator[float]:
    """The learning rate of each step."""
    rising, decay = round(options.warmup * steps), DECAYS[options.schedule]
    for step in range(rising):
        yield options.lr * (step + 1) / rising
    for step in range(steps - rising):
        yield options.lr * decay(step / (steps - rising))


class RunningAverage:
    """An exponential average of the weights, which smooths out the noise of single batches."""

    def __init__(self, network: Network, steps: float) -> None:
        self.network, self.span, self.count = network, steps, 0
        self.means = [p.detach().clone() for p in network.parameters if steps > 1]

    def update(self) -> None:
        if self.means:
            self.count += 1
            share = 1 / min(self.span, 1 + self.count / 4)  # more at first, to forget the start
            for mean, p in zip(self.means, self.network.parameters, strict=True):
                mean.lerp_(p.detach(), share)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Put the average in the weights' place; training goes on from the weights themselves."""
        current = [p.detach() for p in self.network.parameters if self.means]
        kept = [p.clone() for p in current]
        for p, mean in zip(current, self.means, strict=True):
            p.copy_(mean)
        yield
        for p, before in zip(current, kept, strict=True):
            p.copy_(before)
