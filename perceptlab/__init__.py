"""A reproducible lab that goes from the perceptron to the multilayer perceptron."""

import importlib
import sys

# An outdated lab's stage script may import modules that have moved. Under plain `dvc repro`, this
# is the only code that runs before that fails. By name, so that it is no part of any run's code.
if " ".join(sys.orig_argv[1:3]).startswith("-m stages."):
    importlib.import_module("perceptlab.lab.template").stop_outdated_stage()

# Likewise by name, and only when asked for. Type checkers read __init__.pyi.
_HOMES = {"Classifier": "estimators", "Regressor": "estimators", "load": "saved"}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *_HOMES])
