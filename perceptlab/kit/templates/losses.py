"""The hinge loss, which is content once each score is on its side by a margin."""

import torch

from perceptlab.options import PluginOptions, option

WRONG_TARGET = -1.0  # the right class has target 1; without this line, the others have 0


class Options(PluginOptions):
    margin: float = option(1.0, "How far past zero a score should be.", gt=0)


def value(z: torch.Tensor, y: torch.Tensor, options: Options) -> torch.Tensor:
    return (options.margin - y * z).clamp_min(0).sum(1)
