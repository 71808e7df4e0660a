"""The settings that a sweep tries: a grid, or ranges that Optuna searches."""

import itertools
import math
from collections.abc import Generator, Sequence
from typing import Any, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from perceptlab.errors import LabError

FIXED = {
    **dict.fromkeys(
        ("dataset", "validation", "validation_seed"), "trials must share their validation data"
    ),
    "seeds": "use --seeds",
}
MAX_TRIALS = 10_000
ASKED_AT_ONCE = 4  # fixed, so that a search goes the same way on any number of workers

Settings = dict[str, Any]
Proposals = Generator[list[Settings], list[float]]  # gives trials, takes their scores


class Range(NamedTuple):
    low: float
    high: float


Space = dict[str, list[Any] | Range]


def parse_space(texts: Sequence[str]) -> Space:
    space: Space = {}
    for text in texts:
        key, _, values = (part.strip() for part in text.partition("="))
        if key in FIXED or key in space:
            raise LabError(f"--set {key}: {FIXED.get(key, 'it is given twice')}.")
        try:
            listed = YAML(typ="safe").load(f"[{values.replace('..', ', ')}]")
        except YAMLError:
            listed = []
        if not key or not listed:
            raise LabError(
                f"--set {text}: write KEY=A,B,C for choices, or KEY=LOW..HIGH for a range."
            )
        if ".." not in values:
            space[key] = [value for at, value in enumerate(listed) if value not in listed[:at]]
        elif len(listed) == 2 and {*map(type, listed)} <= {int, float} and listed[0] < listed[1]:
            space[key] = Range(*listed)
        else:
            raise LabError(f"--set {text}: a range is two numbers, the lower first.")
    return space


def corners(space: Space) -> list[Settings]:
    """The whole grid, with each range at its two ends."""
    if math.prod(map(len, space.values())) > MAX_TRIALS:
        raise LabError(f"That is more than the limit of {MAX_TRIALS:,} trials. Try fewer values.")
    return [dict(zip(space, values, strict=True)) for values in itertools.product(*space.values())]


def proposals(space: Space, budget: int | None) -> Proposals:
    if budget is None and not any(isinstance(values, Range) for values in space.values()):
        yield corners(space)
        return
    try:
        import optuna
    except ImportError:
        raise LabError("A search needs the `search` extra: pip install optuna") from None
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    # Seeded, so that a sweep that starts again asks for the trials that it has done already.
    sampler = optuna.samplers.TPESampler(seed=0, n_startup_trials=2 * ASKED_AT_ONCE)
    study, budget = optuna.create_study(direction="maximize", sampler=sampler), budget or 20
    for done in range(0, budget, ASKED_AT_ONCE):
        trials = [study.ask() for _ in range(min(ASKED_AT_ONCE, budget - done))]
        scores = yield [
            {key: _draw(t, key, values) for key, values in space.items()} for t in trials
        ]
        for trial, score in zip(trials, scores, strict=True):
            study.tell(trial, score)


def _draw(trial: Any, key: str, values: list[Any] | Range) -> Any:
    if not isinstance(values, Range):
        return values[trial.suggest_categorical(key, list(range(len(values))))]
    log = 0 < 10 * values.low <= values.high
    if all(isinstance(end, int) for end in values):
        return trial.suggest_int(key, *values, log=log)
    drawn = float(f"{trial.suggest_float(key, *values, log=log):.3g}")
    return min(max(drawn, values.low), values.high)
