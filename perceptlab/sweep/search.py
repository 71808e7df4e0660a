"""Runs a sweep: plans its trials, does those that are not done yet, and remembers each."""

import json
import math
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from typing import Any

import click
import numpy as np

from perceptlab.base.files import FORMAT, digest, digest_json, json_text, write
from perceptlab.base.spec import Spec
from perceptlab.data.dataset import Dataset, read_dataset
from perceptlab.data.splitting import hold_out
from perceptlab.errors import LabError
from perceptlab.kit.recipes import load_recipe
from perceptlab.lab.freshness import changes
from perceptlab.lab.layout import Lab
from perceptlab.lab.params import require_run
from perceptlab.lab.pipeline.planning import Planner
from perceptlab.lab.revisions import Workspace
from perceptlab.lab.stages.generate import make_dataset
from perceptlab.results.evidence import Evidence, joined, read_evidence
from perceptlab.results.metrics import METRICS, Metric
from perceptlab.sweep.space import Settings, Space, corners, proposals
from perceptlab.sweep.trials import Answer, Bench, Job
from perceptlab.training.trainer import Trainer

HELD_OUT = 0.1


@dataclass
class Trial:
    settings: Settings
    random: bool
    answers: list[Answer]  # one per seed
    evidence: Evidence | None  # on the validation rows; None if a seed diverged


class Sweep:
    def __init__(
        self, lab: Lab, run: str, space: Space, seeds: list[int] | None, metric: str | None
    ):
        self.lab, self.run, self.space, self.asked = lab, run, space, metric
        self.planner = Planner(lab)
        self.entry = require_run(self.planner.params, run)
        self.common: Settings = {"seeds": seeds} if seeds else {}  # what all trials add to the run
        options = self._spec({}).options
        data = _current_data(self.planner, options["dataset"])
        if not data.origins and data.validation is None and not self.entry.get("validation"):
            self.common["validation"] = options["validation"] or HELD_OUT
        for settings in corners(space):  # so that a bad value is refused before any training
            self._spec(settings)
        data = hold_out(data, self._spec({}).options["validation"], options["validation_seed"])
        # Trials get no test examples at all, so nothing about them can reach the ranking.
        self.data = replace(data, test=None, origins=dict(data.origins))
        self.data.origins.pop("test", None)
        origins = [
            digest(*map(np.ascontiguousarray, origin)) for origin in self.data.origins.values()
        ]
        prints = list(map(self.data.fingerprint, self.data.splits))
        self.data_key = digest_json([prints, origins, data.classes, data.about.get("splitting")])
        self.reused, self.trials = 0, dict[str, Trial]()
        self.present: Trial | None = None  # the run as it is, if that was asked for

    @property
    def metric(self) -> Metric:
        """The one asked for, or else the usual one that all trials so far have."""
        sound = [trial for trial in self.trials.values() if trial.evidence]
        usual = [trial.answers[0]["metric"] for trial in sound]
        for name in [self.asked] if self.asked else [*usual, "accuracy"]:
            if all(trial.evidence and trial.evidence.has(name) for trial in sound):
                return METRICS[name]
        raise LabError(f"--metric {self.asked}: a trial of {self.run} has none. Leave it out.")

    def merit(self, trial: Trial) -> float:
        """The higher the better."""
        metric, evidence = self.metric, trial.evidence
        return metric.sign * float(evidence.values(metric).mean()) if evidence else -math.inf

    def _spec(self, settings: Settings) -> Spec:
        return self.planner.run(self.run, self.entry | self.common | settings)

    def explore(self, budget: int | None, scheduler: str | None, with_present: bool) -> None:
        with ExitStack() as stack, suppress(StopIteration):
            if scheduler:
                from perceptlab.sweep.cluster import connect

                runner: Any = stack.enter_context(
                    connect(scheduler, self.lab, self.data, self.data_key)
                )
            else:
                runner = Bench(self.lab, self.data)
            if with_present:
                (self.present,) = self._try([{}], runner)
                self.reused = 0
            asking = proposals(self.space, budget)
            wanted = next(asking)
            while True:
                done = self._try(wanted, runner)
                self.trials |= {digest_json(trial.settings): trial for trial in done}
                wanted = asking.send(list(map(self.merit, done)))

    def _try(self, wanted: Sequence[Settings], runner: Any) -> list[Trial]:
        plans, jobs = [], dict[str, Job]()
        for settings in wanted:
            spec = self._spec(settings)
            recipe = load_recipe(self.lab.root, spec)
            seeds = recipe.options.seeds
            random = recipe.options.is_random() or Trainer(recipe, self.data).is_random
            seeds = seeds if random else seeds[:1] * len(seeds)
            keys = [self._key(spec, seed) for seed in seeds]
            jobs |= {key: Job(spec, seed) for key, seed in zip(keys, seeds, strict=True)}
            plans.append((settings, random, keys))
        answers = {key: answer for key in jobs if (answer := self._recall(key))}
        self.reused += len(answers)
        if due := [key for key in jobs if key not in answers]:
            for count, (at, answer) in enumerate(runner.run([jobs[key] for key in due]), 1):
                if changed := changes(Spec(code=jobs[due[at]].spec.code), Workspace(self.lab)):
                    raise LabError(f"{changed[0]} changed during the sweep. Run it again.")
                answers[due[at]] = answer
                write(self.lab.trial(due[at]), json_text(answer))
                _show_progress(count, len(due))
        return [self._trial(s, random, [answers[key] for key in keys]) for s, random, keys in plans]

    def _key(self, spec: Spec, seed: int) -> str:
        options = spec.options | {"seeds": [seed]}
        return digest_json(
            [FORMAT, options, spec.plugins, spec.code, spec.libraries, self.data_key]
        )

    def _recall(self, key: str) -> Answer | None:
        with suppress(OSError, ValueError):
            return dict(json.loads(self.lab.trial(key).read_bytes()))
        return None

    def _trial(self, settings: Settings, random: bool, answers: list[Answer]) -> Trial:
        if any("diverged" in answer for answer in answers):
            return Trial(settings, random, answers, None)
        evidence = joined([read_evidence(answer["evidence"]) for answer in answers])
        return Trial(settings, random, answers, evidence)


def _show_progress(count: int, total: int) -> None:
    if sys.stderr.isatty():
        click.echo(f"\rTrained {count} of {total}", err=True, nl=count == total)
    elif count == total or count % max(1, total // 10) == 0:
        click.echo(f"Trained {count} of {total}", err=True)


def _current_data(planner: Planner, name: str) -> Dataset:
    """The pipeline's copy if it is up to date; else the data is made afresh, in memory."""
    lab, own = planner.lab, name in planner.params["files"]
    spec = planner.own_file(name) if own else planner.dataset(name)
    with suppress(LabError):
        data = read_dataset(lab.dataset(name))
        made = {"specs": {}, "inputs": data.about.get("inputs", {})}
        if Spec(**data.about["spec"]) == spec and not Workspace(lab).changes(made):
            return data
    if not own:
        return make_dataset(lab, spec)
    from perceptlab.lab.stages.read import make_own_dataset

    return make_own_dataset(lab, spec)
