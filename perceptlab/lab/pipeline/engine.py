"""`dvc repro --keep-going`, with stages that do not wait for each other run side by side."""

import graphlib
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import wait
from typing import TYPE_CHECKING, Any

from perceptlab.base.workers import cores
from perceptlab.errors import LabError
from perceptlab.lab.layout import Lab
from perceptlab.lab.pipeline.display import Display
from perceptlab.lab.pipeline.launcher import Launcher, Script

if TYPE_CHECKING:
    from perceptlab.lab.pipeline.ledger import Ledger, Stage

OUR_COMMAND = re.compile(r"python -m (stages\.\w+(?: [\w-]+)?)")
COMMON = (
    *("numpy.random", "numpy.ma", "pydantic.main", "pydantic.fields", "pydantic.plugin._loader"),
    *("ruamel.yaml", "click", "platformdirs", "threadpoolctl"),
)
IMPORTS = {
    "torch": (*COMMON, "torch"),
    "other": (*COMMON, "matplotlib.figure", "matplotlib.style", "matplotlib.backends.backend_agg"),
}
LARGE = 100_000_000  # bytes of prepared data, from which a run has the memory to itself


class Engine:
    """Works in the current folder, which must be the lab's."""

    def __init__(self, lab: Lab) -> None:
        self.lab, self.launchers, self.display = lab, dict[str, Launcher](), Display(lab)

    def warm_up(self, runs: Sequence[str]) -> None:
        """Start importing what these runs needed last time, while the plan is made."""
        for kind in sorted({"other", *(self._kind(f"train@{run}") for run in runs)}, reverse=True):
            self._launcher(kind)

    def run(self, targets: Sequence[str], force: bool) -> bool:
        """True if no stage failed."""
        from perceptlab.lab.pipeline.ledger import open_ledger

        with open_ledger(targets, force, quiet=self.display.is_live) as ledger:
            try:
                return self._schedule(ledger)
            finally:
                self.display.clear()

    def _schedule(self, ledger: Ledger) -> bool:
        """A stage that fails is never done, so those that wait for it never start."""
        from perceptlab.lab.pipeline.planning import mark

        graph, order, done = graphlib.TopologicalSorter(ledger.needs), list(ledger.needs), 0
        ready, running = list["Stage"](), dict[str, "Stage"]()
        graph.prepare()
        while (ready := sorted([*ready, *graph.get_ready()], key=order.index)) or running:
            self.display.show(done, len(order), running)
            if (
                stage := next((s for s in ready if self._fits(s, list(running))), None)
            ) is not None:
                ready.remove(stage)
                if not (ours := OUR_COMMAND.fullmatch(str(stage.cmd))):
                    ledger.run_by_dvc(stage)
                elif ledger.must_run(stage):
                    if ours[1] != "stages.check":
                        running[stage.addressing] = self._launch(stage, ours[1].split())
                        continue
                    mark(self.lab.checked)  # `make` began by doing the rest of that stage's work
                    ledger.record(stage)
            else:
                ledger.write(only_if_due=True)
                name, status = self._next_to_end()
                if name is None:
                    continue
                stage = running.pop(name)
                self.display.finish(name, failed=bool(status))
                if status:
                    continue
                ledger.record(stage)
            graph.done(stage)
            done += 1
        return done == len(order)

    def _fits(self, stage: Stage, running: list[str]) -> bool:
        """A run's seeds share out the cores themselves, so few runs train at once."""
        if not running:
            return True
        if len(running) >= cores() or not OUR_COMMAND.fullmatch(str(stage.cmd)):
            return False
        heavy = [n for n in (*running, stage.addressing) if n.startswith(("train@", "read@"))]
        if len(heavy) < 2 or stage.addressing not in heavy:
            return True
        return len(heavy) <= max(2, cores() // 4) and not any(map(self._wants_all, heavy))

    def _wants_all(self, stage: str) -> bool:
        options = self._spec(stage).get("options", {})
        data = self.lab.dataset(options["dataset"]) if "dataset" in options else None
        file = data or self.lab.root / options.get("path", "")
        large = file.is_file() and file.stat().st_size > LARGE
        return large or options.get("device", "cpu") != "cpu" or options.get("threads", 1) > 1

    def _spec(self, stage: str) -> Any:
        group, _, name = stage.partition("@")
        with suppress(OSError, ValueError):
            return json.loads(
                self.lab.spec("data" if group == "read" else group, name).read_bytes()
            )
        return {}

    def _kind(self, stage: str) -> str:
        return "torch" if "torch" in self._spec(stage).get("libraries", ()) else "other"

    def _launcher(self, kind: str) -> Launcher:
        if kind not in self.launchers:
            self.launchers[kind] = Launcher(self.lab.root, IMPORTS[kind])
        return self.launchers[kind]

    def _launch(self, stage: Stage, command: list[str]) -> Stage:
        launcher, log = (
            self._launcher(self._kind(stage.addressing)),
            self.display.log_for(stage.addressing),
        )
        launcher.is_busy = True
        launcher.line.send(tuple(Script(stage.addressing, command, str(log) if log else None)))
        return stage

    def _next_to_end(self) -> tuple[str | None, int]:
        lines = [launcher.line for launcher in self.launchers.values()]
        ended = wait(lines, timeout=0.2)
        try:
            return next((line.recv() for line in lines if line in ended), (None, 0))
        except EOFError, OSError:
            raise LabError("The process that starts stages died. Run `make` again.") from None


@contextmanager
def engine_for(lab: Lab) -> Iterator[Engine]:
    engine = Engine(lab)
    try:
        yield engine
    finally:
        for launcher in engine.launchers.values():
            launcher.close()
