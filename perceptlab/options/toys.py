"""Options of the generated data sets."""

from perceptlab.options.declaring import PluginOptions, Seed, option

MAX_POINTS = 10_000_000


class ToyOptions(PluginOptions):
    """Options of the generated two-dimensional data sets."""

    train: int = option(1000, "Training points.", ge=1, le=MAX_POINTS)
    test: int = option(1000, "Test points.", ge=1, le=MAX_POINTS)
    noise: float = option(0.1, "Standard deviation of the noise on each coordinate.", ge=0)
    seed: Seed = option(0, "Fixes the points.")
