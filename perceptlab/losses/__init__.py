"""Loss plugins. Each has `value(z, y, options)`; `gradient` and `probabilities` are optional."""
