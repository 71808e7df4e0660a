"""Data set plugins. Each has `load(options) -> Dataset`."""
