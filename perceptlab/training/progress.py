"""Progress of seeds that train in several processes: a bar on a terminal, plain lines elsewhere."""

import shutil
import sys
import time
from collections.abc import Mapping

BAR = 20


class Progress:
    def __init__(self, run: str, epochs: int) -> None:
        self.run, self.epochs = run, epochs
        self.live, self.shown = sys.stderr.isatty(), 0.0

    def epoch(self, seed: int, row: Mapping[str, float]) -> None:
        number = int(row["epoch"])
        scores = [
            f"{name.split('_')[0]} {value:.2%}" if "accuracy" in name else f"RMSE {value:.4g}"
            for name, value in row.items()
            if name.endswith(("_accuracy", "_rmse"))
        ]
        text = f"seed {seed} epoch {number}: loss {row['train_loss']:.4f}, {', '.join(scores)}"
        if self.live and time.monotonic() - self.shown > 0.1:
            filled = round(BAR * number / self.epochs)
            line = f"[{'#' * filled:{BAR}}] {text}"[: shutil.get_terminal_size().columns - 1]
            self._write(line)
        elif not self.live and (self.epochs <= 10 or time.monotonic() - self.shown > 2):
            self._write(f"{self.run} {text}\n")

    def finish(self, seed: int, epochs: int, reason: str) -> None:
        self._write(f"{self.run} seed {seed} stopped after epoch {epochs}: {reason}\n")

    def _write(self, text: str) -> None:
        self.shown = time.monotonic()
        sys.stderr.write(("\r\033[K" if self.live else "") + text)
        sys.stderr.flush()
