"""Errors that the user can fix, shown as a message instead of a traceback."""

import difflib
import os
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

LESSONS = Path(__file__).parent / "models"  # which students edit
PLUGIN_FILES: set[str] = set()  # other people's code that has been loaded, to blame by name


class LabError(click.ClickException):
    """Something is wrong with the input. The message says where, and what to do."""


class Unusable(LabError):
    """One part of the lab cannot be used, which need not hold up the rest."""


class BrokenPlugin(Unusable):
    """A plugin's own code failed."""


class Diverged(LabError):
    """The loss ran away during training."""


def suggest(name: object, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name and lists the others."""
    names = sorted(known)
    nearest = difflib.get_close_matches(str(name).lower(), names, n=1)
    guess = f"Did you mean {nearest[0]}? " if nearest else ""
    shown = ", ".join(names[:60]) + (", ..." if len(names) > 60 else "")
    return f"{guess}Known: {shown or 'none'}."


@contextmanager
def explained() -> Iterator[None]:
    """Turn failures of the machine or of a plugin into messages. Ctrl-C passes through."""
    try:
        yield
    except click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError:
        raise
    except Exception as error:
        if os.environ.get("PERCEPTLAB_DEBUG"):
            raise
        frames = traceback.extract_tb(error.__traceback__)
        _blame(error, [frame for frame in frames if frame.filename in PLUGIN_FILES])
        if isinstance(error, OSError):
            raise LabError(
                f"{error}. Check the path, its permissions and the free disk space, then try again."
            ) from error
        if isinstance(error, MemoryError) or "can't allocate memory" in str(error):
            raise LabError("Out of memory. Use a smaller model, batch or data set.") from error
        _blame(error, [frame for frame in frames if Path(frame.filename).parent == LESSONS])
        raise


def _blame(error: Exception, frames: list[traceback.FrameSummary]) -> None:
    if frames:
        raise BrokenPlugin(
            f"{frames[-1].filename}, line {frames[-1].lineno}: {type(error).__name__}: "
            f"{error}. Fix the plugin; PERCEPTLAB_DEBUG=1 shows the traceback."
        ) from error
