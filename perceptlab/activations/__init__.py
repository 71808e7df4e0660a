"""Activation plugins. Each has `forward(z, options)`; `backward` and `module` are optional."""
