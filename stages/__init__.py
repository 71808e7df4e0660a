"""The scripts that dvc.yaml runs. Each reads its spec and calls the library."""
