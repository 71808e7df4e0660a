"""Makes short commands start and end sooner."""

import atexit
import gc


def collect_rarely() -> None:
    """Importing torch makes very many lasting objects, which Python would search for garbage over
    and over, and once more on the way out. That is a quarter of a small stage's time."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
