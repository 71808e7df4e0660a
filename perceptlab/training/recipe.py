"""A run's plugins and options, from which its models are built."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import Any

import numpy as np

from perceptlab.data.about import Column
from perceptlab.errors import BrokenPlugin, LabError
from perceptlab.options.runs import GradientOptions, RunOptions
from perceptlab.options.validation import combined
from perceptlab.training.goals import Goal
from perceptlab.training.model import Model, Task


@dataclass(frozen=True)
class Recipe:
    plugins: dict[str, ModuleType]  # by role; a loss that the run leaves open, by its own name
    values: dict[str, Any]

    @cached_property
    def options(self) -> RunOptions:
        """The model's, joined with those of the run's other plugins."""
        model, *others = (getattr(plugin, "Options", None) for plugin in self.plugins.values())
        return combined(model or GradientOptions, RunOptions, *others).model_validate(self.values)

    def __reduce__(self) -> Any:
        return Recipe, (self.plugins, self.values)  # a worker joins the options again

    @property
    def reads_columns(self) -> bool:
        """Whether the model takes a table as it is stored, and does its own scaling."""
        return getattr(self.plugins["model"], "READS_COLUMNS", False)

    def build(
        self,
        shape: tuple[int, ...],
        goal: Goal,
        categories: tuple[int, ...] = (),
        examples: int = 0,
        seed: int = 0,
        member: int = 0,
    ) -> Model:
        rng = np.random.default_rng([seed, member] if member else seed)
        usual = {"loss": self.plugins[goal.loss]} if goal.loss in self.plugins else {}
        task = Task(shape, goal.outputs, examples, rng, usual | self.plugins, categories)
        model = self.plugins["model"].build(self.options, task)
        if not isinstance(model, Model):
            raise BrokenPlugin(
                f"{self.plugins['model'].__file__}: `build` must return a Model, such as "
                "GradientModel(make_module, options, task)."
            )
        if task.is_regression and not model.can_regress:
            raise LabError(
                f"{self.options.model}, with these options, tells classes apart, and the target is "
                "a number. Use least_squares or an MLP with no `loss` or `class_weights`; or, if "
                "the numbers are classes, set `task: classification` for the data."
            )
        return model


def category_counts(columns: Sequence[Column]) -> tuple[int, ...]:
    return tuple(len(column.get("categories", ())) for column in columns)
