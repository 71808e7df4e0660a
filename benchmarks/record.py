"""`make record`: the most accurate fully connected network that we know how to train in minutes.

It is an ordinary run, trained in a scratch lab. Its settings were chosen on 10,000 of the
training images, held out; to keep the model, copy them into params.yaml.
"""

from benchmarks.harness import perceptlab, scratch_lab, show, timed
from benchmarks.training import FASHION
from perceptlab.lab.layout import Lab
from perceptlab.lab.revisions import Workspace
from perceptlab.results.summary import score

RECORD = {
    "dataset": "fashion",
    "model": "mlp_scratch",
    "seeds": [0, 1, 2],
    "power": 0.5,
    "inputs": "whiten",
    "whiten_epsilon": 0.5,
    "hidden": [768, 768],
    "activation": "relu",
    "optimizer": "adamw",
    "lr": 0.002,
    "weight_decay": 0.4,
    "schedule": "linear",
    "warmup": 0.03,
    "label_smoothing": 0.1,
    "shift": 2,
    "augmented": 0.8,
    "flip": 0.5,
    "erase": 12,
    "clean_epochs": 10,
    "batch_size": 500,
    "epochs": 160,
    "precision": "mixed",
}


def main() -> None:
    print("Training three seeds, which takes 5 to 15 minutes on two cores.", flush=True)
    with scratch_lab(datasets=FASHION, runs={"record": RECORD}) as lab:
        minutes = timed(perceptlab("repro"), lab).seconds / 60
        result = Workspace(Lab(lab)).result("record")
    seeds = ", ".join(f"{accuracy:.2%}" for accuracy in result.record["splits"]["test"]["accuracy"])
    row = [score(result), seeds, f"{minutes:.1f} min", f"{minutes / 3:.1f} min"]
    show("The record", ["test accuracy", "by seed", "whole command", "per seed"], [row])


if __name__ == "__main__":
    main()
