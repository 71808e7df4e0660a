"""Optimizer plugins. Each has an `Optimizer` class; `torch_optimizer` is optional."""
