"""A run's spec brought to life: its plugins imported, its options typed."""

from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np

from perceptlab.errors import BrokenPlugin
from perceptlab.options import GradientOptions, RunOptions
from perceptlab.options.validation import combined
from perceptlab.training.model import Model, Task


@dataclass(frozen=True)
class Recipe:
    plugins: dict[str, ModuleType]
    values: dict[str, Any]

    @cached_property
    def options(self) -> Any:
        """RunOptions, joined with those of the run's plugins."""
        model, *others = (getattr(plugin, "Options", None) for plugin in self.plugins.values())
        return combined(model or GradientOptions, RunOptions, *others).model_validate(self.values)

    def __reduce__(self) -> Any:
        return Recipe, (self.plugins, self.values)  # a worker joins the options again

    def build(self, shape: tuple[int, ...], classes: int, examples: int, seed: int) -> Model:
        task = Task(shape, classes, examples, np.random.default_rng(seed), self.plugins)
        model = self.plugins["model"].build(self.options, task)
        if not isinstance(model, Model):
            raise BrokenPlugin(
                f"{self.plugins['model'].__file__}: `build` must return a Model, such as "
                "GradientModel(make_module, options, task)."
            )
        return model
