"""A rectifier that lets a little of the negative side through."""

import torch

from perceptlab.options import PluginOptions, option


class Options(PluginOptions):
    slope: float = option(0.1, "Slope below zero.", ge=0, le=1)


def forward(z: torch.Tensor, options: Options) -> torch.Tensor:
    return torch.where(z > 0, z, options.slope * z)
