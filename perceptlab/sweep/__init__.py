"""Sweeps: many settings of one run, ranked on validation data."""
