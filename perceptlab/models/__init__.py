"""Model plugins. Each has `build(options, task) -> Model`."""
