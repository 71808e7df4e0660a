"""The scripts that dvc.yaml runs. Each reads its spec and calls the library."""

from perceptlab.base.startup import start

start()  # here, because it must come before any script's imports
