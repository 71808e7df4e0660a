"""Typed options: how a plugin declares them, and those that whole families of plugins share."""

from perceptlab.options.declaring import PluginOptions, option
from perceptlab.options.runs import GradientOptions, RunOptions

__all__ = ["GradientOptions", "PluginOptions", "RunOptions", "option"]
