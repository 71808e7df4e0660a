"""Adam with weight decay switched on."""

from perceptlab.optimizers import adam
from perceptlab.options import option
from perceptlab.options.adam import AdamOptions

Optimizer, torch_optimizer = adam.Optimizer, adam.torch_optimizer


class Options(AdamOptions):
    weight_decay: float = option(0.01, "Shrinks the weights directly.", ge=0)
