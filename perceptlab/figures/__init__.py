"""Figure plugins. Each has `draw(run, options)`, which returns None where it does not apply."""
