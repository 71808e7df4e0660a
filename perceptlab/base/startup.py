"""What a process of perceptlab's own does before it imports NumPy or torch."""

import atexit
import gc
import os
import sys


def start() -> None:
    # Work is shared out by process, and only one without threads can fork: see workers.py.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", VECLIB_MAXIMUM_THREADS="1")
    os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"  # asking for a GPU must not start CUDA
    # Importing torch makes very many lasting objects, which Python would search for garbage over
    # and over, and once more on the way out. That is a quarter of a small stage's time.
    gc.set_threshold(100_000)
    atexit.register(_skip_last_collection)


def _skip_last_collection() -> None:
    if "triton" not in sys.modules:  # which would list its uncollected objects as leaks
        gc.freeze()
