"""Describes plugins and their options, for `perceptlab plugins` and the parameter reference."""

import json
from typing import Any

from perceptlab import options as shared
from perceptlab import registry
from perceptlab.errors import LabError
from perceptlab.layout import LIBRARY, Lab
from perceptlab.own.options import FileOptions
from perceptlab.pipeline.params import NAME
from perceptlab.storage import write

FAMILIES = {
    "Every run": shared.RunOptions,
    "Gradient models": shared.GradientOptions,
    "Multilayer perceptrons": shared.LayerOptions,
    "Rosenblatt's rule": shared.RosenblattOptions,
}
LIMITS = {"gt": ">", "ge": "≥", "lt": "<", "le": "≤"}
USES = {
    "datasets": "datasets: {NAME: {source: %s}}",
    "models": "`model: %s` in a run",
    "activations": "`activation: %s` in a run",
    "optimizers": "`optimizer: %s` in a run",
    "figures": "`%s: {}` under figures",
}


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


def listing(lab: Lab) -> str:
    lines = []
    for kind in registry.KINDS:
        lines += ["", kind]
        for plugin in registry.available(lab, kind):
            try:
                registry.find(lab, kind, plugin.name)
                summary, options = (
                    registry.summary(lab, plugin),
                    registry.declared_options(lab, plugin),
                )
            except LabError as error:
                summary, options = f"BROKEN: {error.message}", None
            lines.append(f"  {plugin.name} ({plugin.origin}): {summary}")
            own = [
                f"{row[0]}={row[1]}"
                for row in option_rows(options, (shared.GradientOptions, shared.RunOptions))
            ]
            gradient = options and issubclass(options, shared.GradientOptions)
            own += ["those of gradient models"] if gradient else []
            lines += [f"      options: {', '.join(own)}"] * bool(own)
    return "\n".join([*lines[1:], "", "`perceptlab plugins show KIND NAME` explains every option."])


def reference(lab: Lab) -> str:
    """docs/parameters.md."""
    families = tuple(FAMILIES.values())
    tables = {
        f"## {title}": option_rows(c, tuple(f for f in families if f is not c))
        for title, c in FAMILIES.items()
    }
    tables["## Your own data (`files`)"] = option_rows(FileOptions)
    for kind in registry.KINDS:
        for plugin in (p for p in registry.available(lab, kind) if p.origin == "built-in"):
            declared = registry.declared_options(lab, plugin)
            takes = [
                title.lower()
                for title, c in FAMILIES.items()
                if declared and issubclass(declared, c)
            ]
            more = f" It takes the options for: {'; '.join(takes)}." if takes else ""
            heading = f"## `{plugin.name}` ({kind[:-1]})\n\n{registry.summary(lab, plugin)}{more}"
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


def new_plugin(lab: Lab, kind: str, name: str) -> str:
    """Copy the example of a kind into the lab, and say how to use it."""
    if not (NAME.fullmatch(name) and name.isidentifier()):
        raise LabError(
            f"{name!r} cannot name a plugin. Use a lower-case letter, then a-z, 0-9 or _."
        )
    for plugin in registry.available(lab, kind):
        if plugin.name == name:
            raise LabError(f"{plugin.path(lab)} has that name already. Choose another.")
    path = lab.plugins / kind / f"{name}.py"
    write(path, (LIBRARY / "examples" / f"{kind}.py").read_bytes())
    return f"Wrote {path.relative_to(lab.root)}. To use it, put {USES[kind] % name} in params.yaml."
