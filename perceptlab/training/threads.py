"""Lends a run the threads of a process that is someone else's, such as a notebook's."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from perceptlab.base.workers import one_thread
from perceptlab.training.recipe import Recipe


@contextmanager
def borrowed_threads(recipe: Recipe) -> Iterator[None]:
    """Inside, sums are those of the pipeline. Afterwards, the thread counts are as they were."""
    torch = sys.modules.get("torch")  # which the recipe's plugins have imported, if they use it
    usual = torch and torch.get_num_threads()
    try:
        with one_thread():
            if torch:
                torch.set_num_threads(getattr(recipe.options, "threads", 1))
            yield
    finally:
        if torch:
            torch.set_num_threads(usual)
