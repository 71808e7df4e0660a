"""Options of Adam, which other plugins build on."""

from perceptlab.options.declaring import PluginOptions, option


class AdamOptions(PluginOptions):
    """Options of Adam and the optimizers built on it."""

    beta1: float = option(0.9, "Memory of the mean gradient.", ge=0, lt=1)
    beta2: float = option(0.999, "Memory of the mean squared gradient.", ge=0, lt=1)
    weight_decay: float = option(0.0, "Shrinks the weights directly, as in AdamW.", ge=0)
