"""What `make` shows while it works: on a terminal one line, with the detail in a log."""

import shutil
import sys
from collections.abc import Collection
from pathlib import Path

import click

from perceptlab.base.texttables import plain
from perceptlab.lab.layout import Lab

BAR = 20


class Display:
    def __init__(self, lab: Lab) -> None:
        self.lab, self.is_live = lab, sys.stdout.isatty() and sys.stderr.isatty()
        if self.is_live:
            lab.log.write_bytes(b"")

    def log_for(self, stage: str) -> Path | None:
        """Where a stage's output goes while it runs."""
        return self.lab.log.with_name(f"{stage}.log") if self.is_live else None

    def show(self, done: int, total: int, running: Collection[str]) -> None:
        if self.is_live:
            said = [self._output(stage).strip().rpartition("\n")[2] for stage in running]
            bar, latest = "#" * (BAR * done // total), max(said, key=len, default="")
            line = f"[{bar:{BAR}}] {done}/{total} {', '.join(running)}  {latest}"
            click.echo(f"\r{plain(line)[: shutil.get_terminal_size().columns - 1]}\033[K", nl=False)

    def finish(self, stage: str, failed: bool) -> None:
        output = self._output(stage)
        if log := self.log_for(stage):
            log.unlink(missing_ok=True)
            with self.lab.log.open("a", encoding="utf-8") as file:
                file.write(f"Running stage '{stage}':\n{output}\n")
        if failed:
            self.clear()
            click.echo("\n".join([*output.splitlines()[-30:], f"{stage} failed."]), err=True)

    def clear(self) -> None:
        if self.is_live:
            click.echo("\r\033[K", nl=False)

    def _output(self, stage: str) -> str:
        log = self.log_for(stage)
        return log.read_text("utf-8", "replace") if log and log.is_file() else ""
