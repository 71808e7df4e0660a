"""One seed of one setting, trained by the pipeline's own trainer."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from perceptlab.base.spec import Spec
from perceptlab.base.workers import as_finished, one_thread
from perceptlab.data.dataset import Dataset
from perceptlab.errors import Diverged
from perceptlab.kit.recipes import load_recipe
from perceptlab.lab.layout import Lab
from perceptlab.results.evidence import gather
from perceptlab.training.run import score
from perceptlab.training.trainer import Trainer

Answer = dict[str, Any]  # the loss, the usual metric and the evidence; or why it diverged


class Job(NamedTuple):
    spec: Spec
    seed: int


class Bench:
    """Holds the data, and the last trial's inputs for the next one to reuse."""

    def __init__(self, lab: Lab, data: Dataset) -> None:
        self.lab, self.data = lab, data
        self.trainer: Trainer | None = None

    def _trainer_for(self, spec: Spec) -> Trainer:
        self.trainer = Trainer(load_recipe(self.lab.root, spec), self.data, like=self.trainer)
        return self.trainer

    def attempt(self, job: Job) -> Answer:
        with one_thread():
            trainer = self._trainer_for(job.spec)
            try:
                trained = trainer.fit(job.seed)
            except Diverged as error:
                return {"diverged": error.message}
            outcome = trainer.measure(trainer.build(job.seed, trained.weights), "validation")
        credits = {name: credit[None] for name, credit in score(trainer, outcome).credits.items()}
        origin = trainer.origin("validation")
        evidence = gather(credits, {"y": outcome.y, **(origin._asdict() if origin else {})})
        return {"loss": outcome.loss, "metric": trainer.metric, "evidence": evidence.stored()}

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[int, Answer]]:
        """On this machine's cores. Workers share the data, and the first job's inputs."""
        with one_thread():
            trainer = self._trainer_for(jobs[0].spec)
            trainer.prepare()
        apart = all(load_recipe(self.lab.root, job.spec).options.shares_cores() for job in jobs)
        return as_finished(
            self.attempt, jobs, apart=apart, brief=trainer.is_small and len(jobs) < 100
        )
