"""Gradient-boosted trees, by LightGBM: what a network on a table has to beat.

Each round adds a small tree that corrects what the earlier ones still get wrong. An epoch is a
stretch of rounds. Trees need no scaling, and take gaps and categories as they are.

LightGBM runs on one thread. Its OpenMP threads would hang a forked worker, and on macOS they can
crash a process that has torch's OpenMP too. Seeds share the cores instead.
"""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import model_validator

from perceptlab.base.npz import Arrays
from perceptlab.errors import LabError
from perceptlab.options import RunOptions, option
from perceptlab.training.model import Epoch, Model, Task

READS_COLUMNS = True
STRETCH = 0.8  # what the learning rates of an epoch's rounds add up to
LARGE = 5000  # training rows. Past this, trees grow larger and take longer steps
MOST_DRAWN = 100_000  # rows for one tree
# Lines of LightGBM's text format that predictions do without.
UNNEEDED = r"(?m)^(tree_sizes|split_gain|leaf_weight|leaf_count|internal_\w+)=.*\n"


class Options(RunOptions):
    epochs: int = option(100, "The most stretches of rounds; one is 0.8 / `lr` rounds.", ge=1)
    lr: float | None = option(
        None, "Share of a tree's correction taken; null is 0.08, up to 0.3 on large tables.", gt=0
    )
    leaves: int | None = option(
        None, "Leaves of a tree; null is 10, up to 63 on large tables.", ge=2, le=4096
    )
    leaf_rows: int = option(5, "The fewest rows in a leaf; less on a tiny table.", ge=1)
    row_share: float = option(0.8, "Share of the rows for a tree, up to 100,000.", gt=0, le=1)
    column_share: float = option(0.4, "Share of the columns tried at each split.", gt=0, le=1)
    l2: float = option(1.0, "Pulls the values of leaves towards zero.", ge=0)

    @model_validator(mode="before")
    @classmethod
    def _stop_sooner(cls, given: dict[str, Any]) -> dict[str, Any]:
        stops_early = "epochs" not in given and given.get("validation") != 0
        return {"patience": 3, **given} if stops_early else given


class BoostedTrees(Model):
    can_regress = True

    def __init__(self, options: Options, task: Task) -> None:
        self.options, self.task, self.lightgbm = options, task, _library()
        self.booster: Any = None
        self.text = b""  # the trees so far, in LightGBM's own format
        self.tally: Tally | None = None  # only while training
        self.floor = np.full(task.classes, -np.inf, np.float32)  # of each class's log-odds

    def settings(self, rows: int) -> dict[str, Any]:
        options, task, size = self.options, self.task, max(rows / LARGE, 1)
        if task.is_regression:
            goal: dict[str, Any] = {"objective": "l2", "metric": ["l2"]}
        elif task.classes == 2:
            goal = {"objective": "binary", "metric": ["binary_logloss", "binary_error"]}
        else:
            goal = {"objective": "multiclass", "metric": ["multi_logloss", "multi_error"]}
        return goal | {
            "num_class": task.units,
            "learning_rate": options.lr or min(0.08 * size**0.3, 0.3),
            "num_leaves": options.leaves or min(round(10 * size**0.5), 63),
            "min_data_in_leaf": min(options.leaf_rows, max(rows // 10, 1)),
            "min_data_in_bin": 1 if rows < 100 else 3,
            "bagging_fraction": min(options.row_share, MOST_DRAWN / rows),
            "bagging_freq": 1,
            "feature_fraction_bynode": options.column_share,
            "lambda_l2": options.l2,
            # Splitting off one category at a time overfits less than choosing a set of them.
            "max_cat_to_onehot": 1000 if size < 4 else 4,
            "max_bin": 127,
            "bin_construct_sample_cnt": 50_000,
            "seed": int(task.rng.integers(2**31)),
            "deterministic": True,
            "force_col_wise": True,  # or LightGBM would choose by timing both ways
            "num_threads": 1,
            "verbosity": -1,
        }

    def fit(self, x: np.ndarray, y: np.ndarray) -> Iterator[Epoch]:
        settings = self.settings(len(y))
        if not self.task.is_regression:  # a class that a fold lacks is rare, but not impossible
            seen = np.bincount(y, minlength=self.task.classes) > 0
            self.floor = np.where(seen, -np.inf, -np.log(len(y))).astype(np.float32)
        coded = [at for at, count in enumerate(self.task.categories) if count]
        rows = self.lightgbm.Dataset(x, y, categorical_feature=coded, params=settings)
        self.booster, self.text, self.tally = self.lightgbm.Booster(settings, rows), b"", Tally()
        for number in range(1, self.options.epochs + 1):
            done = self.booster.current_iteration()
            for _ in range(max(round(STRETCH / settings["learning_rate"]), 1)):
                self.booster.update()
            self._write_down(done)
            loss, *error = (measured[2] for measured in self.booster.eval_train())
            yield Epoch(number, float(loss), float(1 - error[0]) if error else None)

    def _write_down(self, done: int) -> None:
        """Add the trees after the first `done` rounds to the text."""
        if self.booster.current_iteration() > done:
            text = self.booster.model_to_string(start_iteration=done).partition("end of trees")[0]
            new = text[text.index("\nTree=") + 1 :] if done else text
            self.text += re.sub(UNNEEDED, "", new).encode()

    def scores(self, x: np.ndarray) -> np.ndarray:
        if not self.text:
            return np.zeros((len(x), self.task.units), np.float32)
        total = (self.tally or Tally()).scores(self.booster, x)
        return total.reshape(len(x), -1).astype(np.float32)

    def probabilities(self, scores: np.ndarray) -> np.ndarray | None:
        return None if self.task.is_regression else np.exp(self._log_chances(scores))

    def loss(self, scores: np.ndarray, y: np.ndarray) -> float:
        if self.task.is_regression:
            return float(np.mean((scores[:, 0] - y) ** 2))
        return -float(self._log_chances(scores)[np.arange(len(y)), y].mean())

    def _log_chances(self, scores: np.ndarray) -> np.ndarray:
        z = np.hstack([0 * scores, scores]) if scores.shape[1] == 1 else scores
        z = np.maximum(z - z.max(1, keepdims=True), self.floor)
        return z - np.log(np.exp(z).sum(1, keepdims=True))

    def weights(self) -> Arrays:
        return {"trees": np.frombuffer(self.text, np.uint8), "floor": self.floor}

    def load(self, weights: Arrays) -> None:
        self.text, self.floor, self.tally = weights["trees"].tobytes(), weights["floor"], None
        if self.text:
            self.booster = self.lightgbm.Booster(model_str=f"{self.text.decode()}end of trees\n")


class Tally:
    """The rows last scored, and their sum so far. The trainer asks about the same rows after
    every epoch, and then only the new trees need a visit."""

    def __init__(self) -> None:
        self.x, self.rounds, self.total = np.empty(0), 0, np.zeros(1)

    def scores(self, booster: Any, x: np.ndarray) -> np.ndarray:
        if x.__array_interface__ != self.x.__array_interface__:  # not a view of the same cells
            self.x, self.rounds, self.total = x, 0, np.zeros(1)
        if booster.current_iteration() > self.rounds:
            new = booster.predict(x, start_iteration=self.rounds, raw_score=True, num_threads=1)
            self.rounds, self.total = booster.current_iteration(), self.total + new
        return self.total


def _library() -> Any:
    """Imported late, so that a lab without it loses only these runs."""
    try:
        import lightgbm
    except (ImportError, OSError) as error:
        reason, fix = str(error).partition("\n")[0], "Install it with `pip install lightgbm`"
        if isinstance(error, OSError):
            fix = "It needs OpenMP: `brew install libomp` on macOS, `apt install libgomp1` on Linux"
        raise LabError(f"LightGBM cannot be loaded ({reason}). {fix}. Or remove the run.") from None
    return lightgbm


def build(options: Options, task: Task) -> BoostedTrees:
    if len(task.shape) > 1:
        raise LabError("boosted_trees is for tables, and these are images. Use mlp_scratch.")
    return BoostedTrees(options, task)
