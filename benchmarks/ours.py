"""`python -m benchmarks.ours RUN`: the train stage itself, with a clock around its training."""

import json
import sys
import time
from typing import Any

import numpy as np

from perceptlab.base.npz import Archive
from perceptlab.lab.layout import Lab
from perceptlab.lab.pipeline.planning import Planner
from perceptlab.lab.stages import train as stage


def main(name: str) -> None:
    lab, seconds = Lab(), []
    planner = Planner(lab)
    spec = planner.run(name, planner.params["runs"][name])

    def clocked(function: Any) -> Any:
        def call(*arguments: Any, **options: Any) -> Any:
            start = time.perf_counter()
            result = function(*arguments, **options)
            seconds.append(time.perf_counter() - start)
            return result

        return call

    # Preparing the inputs and training count. Imports do not, here or for any peer.
    if spec.plugins["model"].endswith("mlp_sequential"):
        import torch._dynamo  # noqa: F401  (which torch.optim loads at first use)
    if "rosenblatt" in spec.plugins["model"]:
        from numba.core.registry import cpu_target

        cpu_target.target_context.refresh()  # imports the rest of Numba, as a first call would
    for part in ("Trainer", "train_seeds"):
        setattr(stage, part, clocked(getattr(stage, part)))
    stage.train_run(lab, name, spec, quiet=True)
    accuracies = Archive(lab.model(name)).about["scores"]
    said = {"seeds": len(accuracies), "training": sum(seconds), "accuracy": np.mean(accuracies)}
    print(json.dumps(said))


if __name__ == "__main__":
    main(sys.argv[1])
