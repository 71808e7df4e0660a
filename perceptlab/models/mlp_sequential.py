"""The same multilayer perceptron as an `nn.Sequential`, with autograd and `torch.optim`."""

from torch import nn

from perceptlab.options import LayerOptions
from perceptlab.training.descent import GradientModel
from perceptlab.training.layers import Dropout, Linear, activation
from perceptlab.training.model import Task
from perceptlab.training.networks import Autograd, starting_layers

Options = LayerOptions


def build(options: Options, task: Task) -> GradientModel:
    *hidden, output = starting_layers(options, task)
    layers = nn.Sequential(nn.Flatten())
    for w, b in hidden:
        layers.append(Linear(w, b))
        layers.append(activation(options, task))
        if options.dropout:
            layers.append(Dropout(options.dropout, task.rng))
    layers.append(Linear(*output))
    return GradientModel(Autograd(layers, is_linear=not hidden), options, task)
