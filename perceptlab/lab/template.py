"""The pipeline files that a lab gets from perceptlab, and whether its copies are current.

A lab keeps the files as it was given them, in git. That base tells the user's edits from a new
version's, so no version number is needed.
"""

import json
import re
from pathlib import Path

from perceptlab.base.files import json_text
from perceptlab.errors import LabError
from perceptlab.kit.finding import KINDS
from perceptlab.kit.imports import LIBRARY
from perceptlab.lab.layout import Lab

# A wheel carries the files (see pyproject.toml); a checkout has them beside the package.
SOURCE = LIBRARY / "_lab" if (LIBRARY / "_lab").is_dir() else LIBRARY.parent
COPIED = (
    *(".dvc/.gitignore", ".dvc/config", ".dvcignore", ".gitattributes", ".gitignore"),
    *("Makefile", "dvc.yaml", "plugins/__init__.py", "stages/*.py", "stages/*.json"),
)
BASE = ".perceptlab/base.json"
FIRST_BASE = Path(__file__).with_name("first_base.json")  # the first labs recorded none
PINS = "requirements.txt"  # in the base too, but it differs by machine, so it outdates no lab
Texts = dict[str, str]  # by path from the lab


def pipeline_files() -> Texts:
    """As the installed perceptlab gives them."""
    files = {
        path.relative_to(SOURCE).as_posix(): path.read_text("utf-8")
        for pattern in COPIED
        for path in SOURCE.glob(pattern)
    }
    files["Makefile"] = files["Makefile"].partition("\n# For work on perceptlab itself")[0]
    # The library is installed, not in the lab. The check stage watches it through links instead.
    files["dvc.yaml"] = re.sub(r" +- (perceptlab|pyproject\.toml)\n", "", files["dvc.yaml"])
    return files | {f"plugins/{kind}/.gitkeep": "" for kind in KINDS}


def has_copies(lab: Lab) -> bool:
    """False for perceptlab's own repository, which holds the originals, and for bare results."""
    if (lab.root / "perceptlab" / "__init__.py").is_file():
        return False
    return (lab.root / BASE).is_file() or (lab.root / "dvc.yaml").is_file()


def base_text(files: Texts) -> str:
    return json_text({name: files[name].split("\n") for name in sorted(files)})


def read_base(lab: Lab) -> Texts:
    path = lab.root / BASE if (lab.root / BASE).is_file() else FIRST_BASE
    try:
        base = {name: "\n".join(lines) for name, lines in json.loads(path.read_bytes()).items()}
    except ValueError, AttributeError, TypeError:
        base = {}
    if not base or any(name.startswith("/") or ".." in name for name in base):
        raise LabError(
            f"{BASE} is damaged, or holds a merge conflict. Restore it with `git checkout HEAD "
            f"{BASE}`, then run `perceptlab upgrade`."
        )
    return base


def read_copy(lab: Lab, name: str) -> str | None:
    path = lab.root / name
    return path.read_text("utf-8", "surrogateescape") if path.is_file() else None


def unresolved(lab: Lab) -> list[str]:
    """The pipeline files that hold conflict markers."""
    return [n for n in read_base(lab) if re.search(r"(?m)^<{7} ", read_copy(lab, n) or "")]


def require_resolved(lab: Lab) -> None:
    if names := unresolved(lab):
        raise LabError(
            f"There is a conflict in {', '.join(names)}. Edit each part from <<<<<<< to >>>>>>> "
            "into what you want, then run `make`."
        )


def is_outdated(lab: Lab) -> bool:
    if not has_copies(lab):
        return False
    return {name: text for name, text in read_base(lab).items() if name != PINS} != pipeline_files()


def require_current(lab: Lab) -> None:
    if is_outdated(lab):
        raise LabError(
            "This lab's pipeline files are from another version of perceptlab. Run `perceptlab "
            f"upgrade`, which keeps your edits, or install the version that {PINS} names."
        )
    if has_copies(lab):
        require_resolved(lab)


def stop_outdated_stage() -> None:
    """For a stage script, whose click command has not started and so cannot show the error."""
    try:
        require_current(Lab())
    except LabError as error:
        raise SystemExit(f"Error: {error.message}") from None
