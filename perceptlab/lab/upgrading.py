"""Brings a lab's copies of the pipeline files up to the installed perceptlab, keeping its edits."""

import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from perceptlab.base.files import write
from perceptlab.errors import LabError
from perceptlab.kit import finding
from perceptlab.lab import template
from perceptlab.lab.git import Git
from perceptlab.lab.layout import Lab
from perceptlab.lab.params import parse_params
from perceptlab.lab.pipeline.cleaning import uncache_rows
from perceptlab.lab.starting import local_settings, requirements
from perceptlab.lab.template import BASE, PINS, read_copy

PIN = re.compile(r"([\w-]+)(?:==[\w.]+| @ \S+)")


def upgrade(lab: Lab) -> list[str]:
    """A line for each thing done. Conflicts are left marked in their files, as git leaves them."""
    Git(lab)  # which refuses a machine without git, before anything is written
    template.require_resolved(lab)
    base, new, pins = template.read_base(lab), template.pipeline_files(), requirements()
    recorded_pins, done = base.pop(PINS, None), []
    for name in sorted(base.keys() | new.keys()):
        if base.get(name) != new.get(name):
            done.append(f"{name}: {_refresh(lab, name, base.get(name), new.get(name))}")
    if pins != recorded_pins:
        done += _repin(lab, recorded_pins, pins)
    local = read_copy(lab, "local.mk") or ""
    if (moved := re.sub(r"(?m)^VENV = .*\n", lambda _: local_settings(), local)) != local:
        _write_copy(lab, "local.mk", moved)
        done.append("local.mk: `make` now uses the environment of this perceptlab")
    if not (lab.root / BASE).is_file() and uncache_rows(lab):
        done.append(
            ".dvc/cache: dropped the prepared rows and figures, so that no push sends them. "
            "A remote that you pushed to still has its copies."
        )
    # Last, so that an upgrade that was cut short is taken up again.
    if (text := template.base_text(new | {PINS: pins})) != read_copy(lab, BASE):
        write(lab.root / BASE, text)
        done.append(f"{BASE}: noted this version's files")
    return done


def unlisted_figures(lab: Lab) -> list[str]:
    """The built-in figures that params.yaml leaves out. With no `figures`, all are drawn."""
    listed = parse_params(lab.params.read_bytes()).get("figures")
    built_in = (p.name for p in finding.available(lab.root, "figures") if p.origin == "built-in")
    return [name for name in built_in if listed is not None and name not in listed]


def _refresh(lab: Lab, name: str, base: str | None, new: str | None) -> str:
    yours = read_copy(lab, name)
    if yours == new:
        return "as it should be already"
    if new is None:
        if yours != base:
            return "no longer used, but kept for your edits"
        (lab.root / name).unlink()
        return "removed"
    if yours is None or yours == base:
        _write_copy(lab, name, new)
        return "added" if yours is None else "updated"
    merged, conflicts = _merge(name, yours, base or "", new)
    _write_copy(lab, name, merged)
    return "CONFLICT with your edits" if conflicts else "updated, with your edits kept"


def _merge(name: str, yours: str, base: str, new: str) -> tuple[str, int]:
    # In a list of rules both sides can stand. The user's come last, where they win.
    style = "--union" if name.endswith(("ignore", "attributes")) else "--diff3"
    sides = {"perceptlab now": new, "perceptlab before": base, "yours": yours}
    with tempfile.TemporaryDirectory() as scratch:
        for label, text in sides.items():
            Path(scratch, label).write_text(text, "utf-8", "surrogateescape")
        command = ["git", "merge-file", "--stdout", style, *sides]
        done = subprocess.run(command, cwd=scratch, capture_output=True, check=False)
    if not 0 <= done.returncode < 128:  # below that, it counts the conflicts
        raise LabError(
            f"git cannot merge {name}: {done.stderr.decode(errors='replace').strip()}. "
            "Move that file away, and run `perceptlab upgrade` again."
        )
    return done.stdout.decode("utf-8", "surrogateescape"), done.returncode


def _repin(lab: Lab, recorded: str | None, installed: str) -> Iterator[str]:
    """Pins that perceptlab wrote follow what is installed. The user's lines stay."""
    wanted, lines = _pins(installed), (read_copy(lab, PINS) or installed).splitlines()
    for at, line in enumerate(lines):
        name = re.split(r"[^\w-]", line)[0].lower()
        if (pin := wanted.pop(name, line)) == line:
            continue
        if PIN.fullmatch(line) and (recorded is None or line in recorded.splitlines()):
            lines[at] = pin
            yield f"{PINS}: `{line}` is now `{pin}`"
        else:
            yield f"{PINS}: kept your `{line}`, but what is installed is `{pin}`"
    for name, pin in wanted.items():
        if name not in _pins(recorded or ""):  # otherwise the user took it out
            lines.append(pin)
            yield f"{PINS}: added `{pin}`"
    if (text := "\n".join([*lines, ""])) != read_copy(lab, PINS):
        _write_copy(lab, PINS, text)


def _pins(text: str) -> dict[str, str]:
    return {found[1]: line for line in text.splitlines() if (found := PIN.fullmatch(line))}


def _write_copy(lab: Lab, name: str, text: str) -> None:
    write(lab.root / name, text.encode("utf-8", "surrogateescape"))
