"""Checks all of params.yaml, and writes the spec of every stage."""

import importlib.metadata
import os
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from perceptlab.base.files import json_text, write
from perceptlab.base.spec import Spec
from perceptlab.errors import LabError, Unusable, suggest
from perceptlab.kit import finding
from perceptlab.kit.choosing import Chooser
from perceptlab.kit.imports import LIBRARY, follow_imports, source_path
from perceptlab.lab.freshness import Files, changes, code_digest
from perceptlab.lab.inputs import borrow
from perceptlab.lab.layout import Lab
from perceptlab.lab.params import Params, check_outline
from perceptlab.lab.privacy import data_paths, ignore_in_every_clone
from perceptlab.options.validation import combined, validate

# Libraries whose version can change a result, by the name that they are imported under.
LIBRARIES = {
    **{name: name for name in ("torch", "torchvision", "numpy", "numba", "scipy")},
    **{name: name for name in ("matplotlib", "duckdb", "pandas", "lightgbm")},
    **{"PIL": "pillow", "sklearn": "scikit-learn", "python_calamine": "python-calamine"},
}


@dataclass
class Plan:
    specs: dict[Path, Spec] = field(default_factory=dict)
    links: dict[Path, Path] = field(default_factory=dict)  # see Planner.plan
    broken: dict[str, str] = field(default_factory=dict)  # "runs.NAME" and so on -> the reason


class Planner:
    def __init__(self, lab: Lab, params: Params | None = None) -> None:
        self.lab, self.files = lab, Files(lab)
        self.params = params or check_outline(lab.params.read_bytes())
        self.chooser = Chooser(lab.root)
        self._code = cache(self._follow)

    def plan(self) -> Plan:
        """Every spec, or one error that lists every mistake.

        A broken plugin, or a data file that is not on this machine, is no mistake in params.yaml.
        Whatever uses it is left out, so that the rest can go on.
        """
        lab, plan, mistakes = self.lab, Plan(), []

        def add(path: Path, key: str, make: Callable[..., Spec], *arguments: Any) -> None:
            try:
                plan.specs[path] = make(*arguments)
            except Unusable as error:
                plan.broken[key] = error.message
            except LabError as error:
                mistakes.append(error.message)

        for name in self.params["datasets"]:
            add(lab.spec("data", name), f"datasets.{name}", self.dataset, name)
        for name in self.params["files"]:
            add(lab.spec("data", name), f"files.{name}", self.own_file, name)
        for name, entry in self.params["runs"].items():
            add(lab.spec("train", name), f"runs.{name}", self.run, name, entry)
        add(lab.spec("evaluate"), "evaluate", self._spec, "evaluate", {}, {}, {})
        add(lab.spec("plot"), "figures", self.figures)
        if mistakes:
            lines = "\n".join(mistakes).replace("\n", "\n  ")
            raise LabError(f"Please fix params.yaml. Nothing was changed.\n  {lines}")

        # dvc.yaml cannot name a file that only some labs have, such as a separate test file or
        # an installed package. DVC looks through links, so those are linked from build/specs.
        for path, spec in plan.specs.items():
            if "stages/read.py" in spec.code and spec.options["test"]:
                plan.links[path.with_name("test")] = lab.root / spec.options["test"]
            for name in spec.code:
                source = source_path(lab.root, name)
                declared = name.split("/")[0] in ("perceptlab", "stages", "plugins")
                if source and not (declared and source == lab.root / name):
                    plan.links[lab.installed / name] = source
        if lab.root.resolve() != LIBRARY.parent:  # all of it, so that no run's choices show here
            for source in (*LIBRARY.rglob("*.py"), *LIBRARY.rglob("*.sql")):
                plan.links[lab.installed / source.relative_to(LIBRARY.parent)] = source
        return plan

    def dataset(self, name: str) -> Spec:
        where, entry = f"datasets.{name}", self.params["datasets"][name]
        plugin, options = self.chooser.plugin("datasets", entry, "source", where)
        checked = validate(combined(options), {k: entry[k] for k in entry if k != "source"}, where)
        return self._spec("generate", {where: entry}, checked.model_dump(), {"source": plugin})

    def own_file(self, name: str) -> Spec:
        from perceptlab.data.readers.options import FileOptions

        where, entry = f"files.{name}", self.params["files"][name]
        options = validate(FileOptions, entry, where)
        for key in ("path", "test"):
            if entry.get(key) and not (self.lab.root / entry[key]).exists():
                raise Unusable(
                    f"{where}.{key}: {entry[key]} does not exist. Put it there, or fix the path."
                )
        return self._spec("read", {where: entry}, options.model_dump(), {})

    def run(self, name: str, entry: dict[str, Any]) -> Spec:
        where = f"runs.{name}"
        plugins, declared = self.chooser.run(entry, where)
        options = validate(declared, entry, where)
        known = [*self.params["datasets"], *self.params["files"]]
        if options.dataset not in known:
            raise LabError(
                f"{where}.dataset: {options.dataset!r} is not in `datasets` or `files`. "
                + suggest(options.dataset, known)
            )
        for key in {"validation", "validation_seed"} & entry.keys():
            if options.dataset in self.params["files"]:
                raise LabError(
                    f"{where}.{key}: your own data is split as it is read. "
                    f"Set `validation` or `seed` in files.{options.dataset} instead."
                )
        if options.patience and not options.validation:
            raise LabError(f"{where}.patience: needs validation data. Set `validation` above 0.")
        return self._spec("train", {where: entry}, options.model_dump(), plugins)

    def figures(self) -> Spec:
        built_in = (
            p for p in finding.available(self.lab.root, "figures") if p.origin == "built-in"
        )
        entries = self.params.get("figures", {plugin.name: {} for plugin in built_in})
        options, plugins = {}, {}
        for name, entry in entries.items():
            plugins[name], declared = self.chooser.plugin("figures", {name: name}, name, "figures")
            options[name] = validate(combined(declared), entry, f"figures.{name}").model_dump()
        return self._spec("plot", {"figures": self.params.get("figures")}, options, plugins)

    def _spec(
        self, stage: str, given: dict[str, Any], options: dict[str, Any], plugins: dict[str, str]
    ) -> Spec:
        return Spec(given, options, plugins, *self._code(f"stages.{stage}", *plugins.values()))

    def _follow(self, *modules: str) -> tuple[dict[str, str], dict[str, str]]:
        files, packages = follow_imports(self.lab.root, modules)
        code = {name: code_digest(self.files.code(name)) for name in files}
        return code, installed_versions(
            sorted(LIBRARIES[name] for name in packages if name in LIBRARIES)
        )


def installed_versions(packages: Iterable[str]) -> dict[str, str]:
    return {package: version for package in packages if (version := _version(package))}


@cache
def _version(package: str) -> str | None:
    try:
        return importlib.metadata.version(package).split("+")[0]  # the same for CPU and CUDA builds
    except importlib.metadata.PackageNotFoundError:
        return None


def write_plan(lab: Lab) -> Plan:
    """Bring build/specs up to date, touching only the files that change."""
    planner = Planner(lab)
    origin = Lab(Path(os.environ.get("DVC_ROOT", "")))
    if lab.root.resolve().is_relative_to((origin.root / ".dvc" / "tmp").resolve()):
        borrow(origin, lab, data_paths(planner.params))  # for `dvc exp run --temp` and its queue
    plan, note = planner.plan(), lab.installed / "README"
    for path in lab.specs.rglob("*"):
        if path.is_symlink() and path.readlink() == _way(path, plan.links.get(path, Path())):
            del plan.links[path]
        elif (path.is_symlink() or not path.is_dir()) and path not in plan.specs and path != note:
            path.unlink()
    for path, spec in plan.specs.items():
        text = json_text(asdict(spec))
        if not path.is_file() or path.read_bytes() != text.encode():
            write(path, text)
    for link, target in plan.links.items():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(_way(link, target))
    mark(lab.checked)
    mark(note)
    ignore_in_every_clone(lab, data_paths(planner.params))
    after = Files(lab)
    if after.params() != planner.params or any(changes(s, after) for s in plan.specs.values()):
        raise LabError("params.yaml or the code changed while being checked. Run `make` again.")
    return plan


def mark(path: Path) -> None:
    if not path.is_file():
        write(path, "Made by the check stage.\n")  # DVC warns of anything empty


def _way(link: Path, target: Path) -> Path:
    """Relative, so that a lab can be moved or copied with the files in it."""
    return Path(os.path.relpath(target.resolve(), link.parent.resolve()))
