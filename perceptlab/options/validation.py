"""Checks one entry of params.yaml against its plugins' options, and words what is wrong."""

import json
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from perceptlab.errors import LabError, suggest
from perceptlab.options import PluginOptions


@lru_cache(maxsize=256)
def combined(*classes: Any) -> Any:
    """One class with the options of all. A run's keys are flat, whichever plugin they belong to."""
    given = list(dict.fromkeys(filter(None, classes)))
    bases = [c for c in given if not any(o is not c and issubclass(o, c) for o in given)]
    return type("Options", tuple(bases), {}) if len(bases) > 1 else (*bases, PluginOptions)[0]


def clashes(first: Any, second: Any) -> list[str]:
    """Options that two classes each declare, other than through a class that both derive from."""
    common = [base for base in first.__mro__ if issubclass(second, base)]
    shared = {name for base in common for name in getattr(base, "model_fields", ())}
    return sorted(first.model_fields.keys() & second.model_fields.keys() - shared)


def validate(options: Any, given: Mapping[str, Any], where: str) -> Any:
    try:
        return options.model_validate(dict(given))
    except ValidationError as error:
        by_key: dict[Any, list[Any]] = {}
        for problem in error.errors():
            by_key.setdefault(problem["loc"][0] if problem["loc"] else None, []).append(problem)
        lines = (_describe(options, given, where, *item) for item in by_key.items())
        raise LabError("\n".join(lines)) from None


def _describe(
    options: Any, given: Mapping[str, Any], where: str, key: Any, problems: Iterable[Any]
) -> str:
    messages = dict.fromkeys(problem["msg"].removeprefix("Value error, ") for problem in problems)
    rule = ", or ".join(messages).replace("Input should", "it should")
    if key is None:
        return f"{where}: {rule}."
    field = options.model_fields.get(key)
    if field is None:
        return f"{where}.{key}: unknown key. {suggest(key, options.model_fields)}"
    if key not in given:
        return f"{where}.{key}: missing. Add it: {field.description}"
    example = "" if field.is_required() else f" (default: {json.dumps(field.default)})"
    value = json.dumps(given[key], default=str, ensure_ascii=False)
    return f"{where}.{key}: {value} will not do: {rule}. {field.description or ''}{example}"
