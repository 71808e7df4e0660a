"""No non-linearity: any stack of such layers collapses to one linear map."""

from torch import Tensor, nn

module = nn.Identity


def forward(z: Tensor, options: object) -> Tensor:
    return z


def backward(gradient: Tensor, z: Tensor, a: Tensor, options: object) -> Tensor:
    return gradient
