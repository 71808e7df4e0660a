"""Times whole commands in turn, and makes the scratch labs that they run in."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from perceptlab.base.texttables import markdown_table
from perceptlab.lab.editing import editing_params
from perceptlab.lab.layout import Lab
from perceptlab.lab.params import parse_params
from perceptlab.lab.starting import start_lab

ROOT = Path(__file__).resolve().parent.parent
LESSONS = parse_params(Lab(ROOT).params.read_bytes())
ROUNDS = int(os.environ.get("BENCH_ROUNDS", "3"))
Command = Sequence[object]


@dataclass
class Timing:
    seconds: float  # the whole command
    megabytes: float  # the peak of its largest process
    said: dict[str, float] = field(default_factory=dict)  # JSON on its last line of output


def python(module: str, *arguments: object) -> Command:
    return [sys.executable, "-m", module, *arguments]


def perceptlab(*arguments: object) -> Command:
    return python("perceptlab", *arguments)


def timed(command: Command, where: Path) -> Timing:
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    usual = {k: v for k, v in os.environ.items() if not k.endswith(("_THREADS", "BYTECODE"))}
    environment = {**usual, "PATH": path, "PYTHONPATH": str(ROOT), "MAKEFLAGS": ""}
    # A child's peak memory starts from its parent's, so a small launcher does the measuring.
    launch = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "code = subprocess.call(sys.argv[1:]); seconds = time.perf_counter() - start;"
        "print('\\n', seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss);"
        "sys.exit(code)"
    )
    arguments = [sys.executable, "-S", "-c", launch, *map(str, command)]
    done = subprocess.run(arguments, cwd=where, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stdout[-2000:]}\n{done.stderr[-2000:]}")
    *lines, last = filter(None, done.stdout.split("\n"))
    seconds, kilobytes = map(float, last.split())
    said = json.loads(lines[-1]) if lines and lines[-1].startswith('{"') else {}
    return Timing(seconds, kilobytes / 1024, said)


def race(commands: Mapping[str, Command], where: Path, rounds: int = ROUNDS) -> dict[str, Timing]:
    """Run the commands in turn, several times over, and take the medians."""
    laps = [
        {name: timed(command, where) for name, command in commands.items()} for _ in range(rounds)
    ]
    return {
        name: Timing(
            statistics.median(lap[name].seconds for lap in laps),
            statistics.median(lap[name].megabytes for lap in laps),
            {
                key: statistics.median(lap[name].said[key] for lap in laps)
                for key in laps[0][name].said
            },
        )
        for name in commands
    }


@contextmanager
def scratch_lab(**sections: Any) -> Iterator[Path]:
    """A new lab with the lessons, and any sections of params.yaml replaced."""
    with tempfile.TemporaryDirectory(prefix="perceptlab-bench-") as folder:
        start_lab(Path(folder), empty=False)
        if sections:
            with editing_params(Lab(Path(folder))) as params:
                params.update(json.loads(json.dumps(sections)))
        yield Path(folder)


def commit(lab: Path, subject: str) -> None:
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
    timed(["git", "add", "-A"], lab)
    timed(["git", *identity, "commit", "-q", "--allow-empty", "-m", subject], lab)


def show(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(f"\n### {title}\n\n{markdown_table(header, rows)}".replace("\\", ""), flush=True)


@contextmanager
def stopwatch() -> Iterator[list[float]]:
    """The list holds the seconds once the block is over."""
    start, seconds = time.perf_counter(), list[float]()
    yield seconds
    seconds.append(time.perf_counter() - start)
