"""Where everything lives. dvc.yaml names the same paths, and a test holds the two together."""

import json
from dataclasses import dataclass
from pathlib import Path

from perceptlab.errors import LabError


@dataclass(frozen=True)
class Lab:
    """A folder with params.yaml in it. `Lab()` gives paths relative to the lab, as git does."""

    root: Path = Path()

    @classmethod
    def around(cls, start: Path | str = ".") -> Lab:
        """The lab that holds `start`."""
        folder = Path(start).resolve()
        for root in (folder, *folder.parents):
            if cls(root).params.is_file():
                return cls(root)
        raise LabError(
            f"No params.yaml in {folder} or above it. "
            "Go to a lab's folder, or start one with `perceptlab init DIR`."
        )

    @property
    def params(self) -> Path:
        return self.root / "params.yaml"

    @property
    def plugins(self) -> Path:
        return self.root / "plugins"

    @property
    def build(self) -> Path:
        """Scratch space, out of git and safe to delete."""
        return self.root / "build"

    @property
    def log(self) -> Path:
        return self.build / "make.log"

    @property
    def made(self) -> Path:
        """Touched whenever `make` ends."""
        return self.build / "made"

    @property
    def specs(self) -> Path:
        return self.build / "specs"

    @property
    def checked(self) -> Path:
        """Stands for the specs in dvc.lock, with a hash that is the same on every branch."""
        return self.build / "checked"

    @property
    def installed(self) -> Path:
        """Links to the code that lies outside the folders that dvc.yaml names."""
        return self.specs / "installed"

    def spec(self, stage: str, name: str = "") -> Path:
        return self.specs / stage / name / "spec.json"

    def dataset(self, name: str) -> Path:
        return self.root / "data" / "prepared" / f"{name}.npz"

    def model(self, run: str) -> Path:
        return self.root / "models" / run / "model.npz"

    def outcomes(self, run: str) -> Path:
        return self.root / "models" / run / "outcomes.npz"

    def results(self, run: str) -> Path:
        return self.root / "results" / run

    def record(self, run: str) -> Path:
        return self.results(run) / "record.json"

    def figures(self, run: str) -> Path:
        return self.root / "figures" / run

    def figure_index(self, run: str) -> Path:
        """JSON: the files that the plot stage drew, and the digest of the weights they show."""
        return self.figures(run) / ".index.json"

    def drawn_files(self, run: str) -> list[Path]:
        """What the plot stage made in figures/RUN. Anything else there is the user's."""
        index = self.figure_index(run)
        try:
            names = [*json.loads(index.read_bytes())["files"], index.name]
        except OSError, ValueError:
            return []
        return [file for file in sorted(index.parent.iterdir()) if file.name in names]

    @property
    def lock(self) -> Path:
        return self.root / "dvc.lock"

    @property
    def dvc_cache(self) -> Path:
        return self.root / ".dvc" / "cache" / "files" / "md5"

    @property
    def dvc_runs(self) -> Path:
        return self.root / ".dvc" / "cache" / "runs"

    @property
    def dvc_claims(self) -> Path:
        return self.root / ".dvc" / "tmp" / "rwlock"

    @property
    def report(self) -> Path:
        return self.root / "report.html"

    @property
    def history_chart(self) -> Path:
        return self.root / "history.png"

    def trial(self, key: str) -> Path:
        return self.build / "trials" / f"{key}.json"

    def sweep(self, run: str) -> Path:
        return self.root / "sweeps" / run
