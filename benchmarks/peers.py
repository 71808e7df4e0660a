"""`python -m benchmarks.peers PEER RUN [--per-core]`: the same work, as other tools do it.

A peer reads the run's settings and prepared data from the lab. It trains its seeds in turn on all
cores or, with --per-core, one seed on each core. Loading the data and imports are not timed.
"""

import json
import sys
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from perceptlab.base.workers import cores, side_by_side
from perceptlab.data.dataset import Dataset, Split, read_dataset
from perceptlab.lab.layout import Lab
from perceptlab.lab.params import parse_params

Train = Callable[[int], float]  # seed -> test accuracy
PER_CORE = "--per-core" in sys.argv
PREPARING: list[float] = []  # seconds of a peer's own preprocessing


def flat(split: Split | None) -> Split:
    assert split
    x = split.x.reshape(len(split.y), -1).astype(np.float32)
    return Split(x / np.float32(255) if split.x.dtype == np.uint8 else x, split.y)


def _torch_network(data: Dataset, run: dict[str, Any], seed: int) -> Any:
    import torch
    from torch import nn

    torch.set_num_threads(1 if PER_CORE else cores())
    torch.manual_seed(seed)
    layers, width = nn.Sequential(nn.Flatten()), data.train.x[0].size
    for units in run["hidden"]:
        layers.extend([nn.Linear(width, units), nn.ReLU()])
        width = units
    layers.append(nn.Linear(width, len(data.classes)))
    for parameter in layers.parameters() if run.get("weight_std") else ():
        nn.init.normal_(parameter, std=run["weight_std"])
    return layers


def _torch_epochs(
    network: Any, optimizer: Any, epochs: int, train: Any, test: Any, after: Any = None
) -> float:
    """`train` and `test` give an epoch's batches. Test accuracy is reported each epoch."""
    import torch

    for _ in range(epochs):
        for x, y in train():
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(network(x), y).backward()
            optimizer.step()
            if after:
                after()
        with torch.no_grad():
            right = torch.cat([network(x).argmax(1) == y for x, y in test()])
    return float(right.float().mean())


def _in_memory(data: Dataset, size: int) -> tuple[Any, Any]:
    import torch
    import torch._dynamo  # torch.optim would load it on the clock

    torch.set_num_threads(1 if PER_CORE else cores())
    (x, y), test = (list(map(torch.from_numpy, flat(split))) for split in (data.train, data.test))

    def train() -> Any:
        return ((x.index_select(0, rows), y[rows]) for rows in torch.randperm(len(y)).split(size))

    return train, lambda: [test]


def torch_loop(data: Dataset, run: dict[str, Any]) -> Train:
    import torch

    batches = _in_memory(data, run["batch_size"])

    def train(seed: int) -> float:
        network = _torch_network(data, run, seed)
        optimizer = torch.optim.SGD(network.parameters(), run["lr"])
        return _torch_epochs(network, optimizer, run["epochs"], *batches)

    return train


def adamw_loop(data: Dataset, run: dict[str, Any]) -> Train:
    """784-512-10 on centred pixels, with AdamW, warm-up and linear decay, until it reaches 90%."""
    import torch

    epochs, size = 9, 256
    assert data.test
    center, spread = data.train.x.mean(0, np.float32), data.train.x[:5000].std(dtype=np.float32)
    train_set, test_set = (Split((x - center) / spread, y) for x, y in (data.train, data.test))
    data = Dataset(train_set, test_set, data.classes)
    batches, steps = _in_memory(data, size), epochs * -(-len(data.train.y) // size)

    def train(seed: int) -> float:
        network = _torch_network(data, {"hidden": [512]}, seed)
        optimizer = torch.optim.AdamW(network.parameters(), 0.003, weight_decay=0.1, fused=True)
        rates = _rise_and_fall(optimizer, steps)
        return _torch_epochs(network, optimizer, epochs, *batches, rates.step)

    return train


def same_recipe(data: Dataset, run: dict[str, Any]) -> Train:
    """`mlp_fast` in plain PyTorch. The whitening is done once, and counts as it does for us."""
    import torch
    import torch._dynamo  # torch.optim would load it on the clock

    torch.set_num_threads(1 if PER_CORE else cores())
    (x, y), (test_x, test_y) = (map(torch.from_numpy, flat(s)) for s in (data.train, data.test))
    start, size = time.perf_counter(), run["batch_size"]
    center = x.sqrt_().mean(0)
    variances, axes = torch.linalg.eigh((x[::3] - center).T.cov())
    whitening = axes * (variances + run["whiten_epsilon"]) ** -0.5 @ axes.T
    x, test_x = ((inputs - center) @ whitening for inputs in (x, test_x.sqrt()))
    PREPARING.append(time.perf_counter() - start)
    steps = run["epochs"] * -(-len(y) // size)

    def train(seed: int) -> float:
        network = _torch_network(data, run, seed)
        optimizer = torch.optim.AdamW(
            network.parameters(), run["lr"], weight_decay=run["weight_decay"], fused=True
        )
        rates = _rise_and_fall(optimizer, steps)
        for _ in range(run["epochs"]):
            for rows in torch.randperm(len(y)).split(size):
                optimizer.zero_grad()
                with torch.autocast("cpu", torch.bfloat16):
                    scores = network(x.index_select(0, rows)).float()
                loss = torch.nn.functional.cross_entropy(scores, y[rows], label_smoothing=0.1)
                loss.backward()
                optimizer.step()
                rates.step()
            with torch.no_grad():
                accuracy = (network(test_x).argmax(1) == test_y).float().mean()
        return float(accuracy)

    return train


def _rise_and_fall(optimizer: Any, steps: int) -> Any:
    from torch.optim.lr_scheduler import LambdaLR

    return LambdaLR(optimizer, lambda at: min((at + 1) / (0.1 * steps), (1 - at / steps) / 0.9))


def dataloader(data: Dataset, run: dict[str, Any]) -> Train:
    """The usual tutorial: torchvision's data set class, ToTensor and a DataLoader."""
    import torch
    from torchvision import datasets, transforms

    def loader(split: Split | None, shuffle: bool) -> Any:
        assert split
        images = datasets.FashionMNIST.__new__(datasets.FashionMNIST)  # its files are read already
        images.data, images.targets = map(torch.from_numpy, split)
        images.transform, images.target_transform = transforms.ToTensor(), None
        return lambda: torch.utils.data.DataLoader(images, run["batch_size"], shuffle)

    def train(seed: int) -> float:
        network = _torch_network(data, run, seed)
        optimizer = torch.optim.SGD(network.parameters(), run["lr"])
        batches = loader(data.train, shuffle=True), loader(data.test, shuffle=False)
        return _torch_epochs(network, optimizer, run["epochs"], *batches)

    return train


def plain_sgd(run: dict[str, Any], **more: Any) -> Any:
    from sklearn.neural_network import MLPClassifier

    settings = {"solver": "sgd", "momentum": 0, "nesterovs_momentum": False, "alpha": 0}
    settings |= {"batch_size": run["batch_size"], "max_iter": run["epochs"]}
    return MLPClassifier(run["hidden"], learning_rate_init=run["lr"], **settings, **more)


def sklearn_mlp(data: Dataset, run: dict[str, Any]) -> Train:
    """It is spared the test accuracy of every epoch but the last."""
    train, test = flat(data.train), flat(data.test)
    plain_sgd(run)
    return lambda seed: plain_sgd(run, random_state=seed).fit(*train).score(*test)


def sklearn_perceptron(data: Dataset, run: dict[str, Any]) -> Train:
    from sklearn.linear_model import Perceptron

    train, test, jobs = flat(data.train), flat(data.test), 1 if PER_CORE else cores()
    settings = {"max_iter": run["epochs"], "tol": None, "n_jobs": jobs}
    return lambda seed: Perceptron(**settings, random_state=seed).fit(*train).score(*test)


def main(peer: str, name: str) -> None:
    warnings.simplefilter("ignore")
    run = parse_params(Lab().params.read_bytes())["runs"][name]
    seeds = [0] if peer == "dataloader" else run.get("seeds", range(5))
    train: Train = globals()[peer](read_dataset(Lab().dataset(run["dataset"])), run)
    with threadpool_limits(1 if PER_CORE else None):
        start = time.perf_counter()
        accuracies = side_by_side(train, seeds, apart=PER_CORE)
        seconds = time.perf_counter() - start + sum(PREPARING)
    print(json.dumps({"seeds": len(seeds), "training": seconds, "accuracy": np.mean(accuracies)}))


if __name__ == "__main__":
    main(*sys.argv[1:3])
