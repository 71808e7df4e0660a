"""Labelled examples: how they are held, read, split and transformed."""
