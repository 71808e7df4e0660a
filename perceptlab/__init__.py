"""A reproducible lab that goes from the perceptron to the multilayer perceptron."""

import importlib
import sys

# An outdated lab's stage script may import modules that have moved. Under plain `dvc repro`, this
# is the only code that runs before that fails. By name, so that it is no part of any run's code.
if " ".join(sys.orig_argv[1:3]).startswith("-m stages."):
    importlib.import_module("perceptlab.lab.template").stop_outdated_stage()
