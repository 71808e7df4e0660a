"""A smooth rectifier: z times the chance that a standard normal value is below z."""

import torch
from torch import Tensor, nn

module = nn.GELU


def forward(z: Tensor, options: object) -> Tensor:
    return nn.functional.gelu(z)


def backward(gradient: Tensor, z: Tensor, a: Tensor, options: object) -> Tensor:
    # gradient * (cdf(z) + z * pdf(z)), in one pass over memory
    return torch.ops.aten.gelu_backward(gradient, z)
