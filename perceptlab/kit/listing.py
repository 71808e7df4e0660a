"""Describes plugins and their options, for `perceptlab plugins` and the parameter reference."""

import json
from pathlib import Path
from typing import Any

from perceptlab.data.readers.options import FileOptions
from perceptlab.errors import LabError
from perceptlab.kit import finding, reading
from perceptlab.options import runs as shared

FAMILIES = {
    "Every run": shared.RunOptions,
    "Gradient models": shared.DescentOptions,
    "Networks": shared.GradientOptions,
    "Multilayer perceptrons": shared.LayerOptions,
    "Rosenblatt's rule": shared.RosenblattOptions,
}
LIMITS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}


def option_rows(options: Any, beyond: tuple[Any, ...] = ()) -> list[list[str]]:
    """Name, default, allowed values and meaning, except where a class in `beyond` has them."""
    inherited = [base for base in beyond if options and issubclass(options, base)]
    rows = []
    for name, field in (options.model_fields if options else {}).items():
        known = (base.model_fields[name] for base in inherited if name in base.model_fields)
        if not any(field.default == other.default for other in known):
            default = "required" if field.is_required() else json.dumps(field.default)
            limits = [
                f"{sign} {getattr(m, key)}"
                for m in field.metadata
                for key, sign in LIMITS.items()
                if hasattr(m, key)
            ]
            rows.append(
                [
                    name,
                    default,
                    ", ".join([*_choices(field.annotation), *limits]),
                    field.description or "",
                ]
            )
    return rows


def _choices(annotation: Any) -> list[str]:
    arguments = getattr(annotation, "__args__", ())
    return [
        name for a in arguments for name in ([json.dumps(a)] if isinstance(a, str) else _choices(a))
    ]


def listing(root: Path) -> str:
    lines, common = [], (shared.GradientOptions, shared.DescentOptions, shared.RunOptions)
    for kind in finding.KINDS:
        lines += ["", kind]
        for plugin in finding.available(root, kind):
            try:
                finding.find(root, kind, plugin.name)
                summary, options = (
                    reading.summary(root, plugin),
                    reading.declared_options(root, plugin),
                )
            except LabError as error:
                summary, options = f"BROKEN: {error.message}", None
            lines.append(f"  {plugin.name} ({plugin.origin}): {summary}")
            own = [f"{row[0]}={row[1]}" for row in option_rows(options, common)]
            gradient = options and issubclass(options, shared.DescentOptions)
            if gradient:
                own.append("those of gradient models")
            if own:
                lines.append(f"      options: {', '.join(own)}")
    return "\n".join([*lines[1:], "", "`perceptlab plugins show KIND NAME` explains every option."])


def reference(root: Path) -> str:
    """docs/parameters.md."""
    families = tuple(FAMILIES.values())
    tables = {
        f"## {title}": option_rows(c, tuple(f for f in families if f is not c))
        for title, c in FAMILIES.items()
    }
    tables["## Your own data (`files`)"] = option_rows(FileOptions)
    for kind in finding.KINDS:
        for plugin in (p for p in finding.available(root, kind) if p.origin == "built-in"):
            declared = reading.declared_options(root, plugin)
            takes = [
                title.lower()
                for title, c in FAMILIES.items()
                if declared and issubclass(declared, c)
            ]
            more = f" It takes the options for: {'; '.join(takes)}." if takes else ""
            heading = f"## `{plugin.name}` ({finding.singular(kind)})"
            heading += f"\n\n{reading.summary(root, plugin)}{more}"
            tables[heading] = option_rows(declared, families)
    command = "perceptlab plugins reference > docs/parameters.md"
    parts = ["# Parameters", f"Generated from the option definitions by `{command}`."]
    for heading, rows in tables.items():
        lines = [
            f"| `{name}` | `{default}` | {allowed} | {meaning} |"
            for name, default, allowed, meaning in rows
        ]
        header = ["| key | default | allowed | meaning |", "|---|---|---|---|"]
        parts += [heading, "\n".join(header + lines)] if rows else [heading]
    return "\n\n".join(parts)
