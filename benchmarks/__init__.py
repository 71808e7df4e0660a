"""perceptlab beside its peers. `make bench` runs them; docs/benchmarks.md has the figures."""

import sys

from perceptlab.base.startup import start

THREADED = {f"benchmarks.{name}" for name in ("peers", "table_peers", "sweeps", "xor_script")}

# Peers keep their libraries' threads, unless they are to train a seed on each core.
if "--per-core" in sys.orig_argv or not THREADED & set(sys.orig_argv):
    start()
