"""Options of runs: those that all have, and those of each family of models."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, PositiveInt, field_validator, model_validator

from perceptlab.options.declaring import PluginOptions, Seed, option


class RunOptions(PluginOptions):
    """Options of every run."""

    usual_patience: ClassVar[int] = 6

    dataset: str = option(..., "A name from `datasets` or `files`.")
    model: str = option(..., "A model plugin.")
    seeds: list[Seed] = option([0, 1, 2, 3, 4], "One model is trained per seed.", min_length=1)
    epochs: int = option(
        200, "The most passes over the data. Leave it out to stop early on validation data.", ge=1
    )
    validation: float = option(
        0.0, "Share of the training data held out; 0.1 if the run stops early.", ge=0, le=0.9
    )
    validation_seed: Seed = option(0, "Fixes the validation split, the same for all seeds.")
    patience: PositiveInt | None = option(
        None,
        "Stop after this many epochs with no gain on validation data, and keep the best weights;"
        " 6 if `epochs` is left out.",
    )
    resize: int | None = option(None, "Scale images to this many pixels a side.", ge=1, le=256)
    power: float = option(1.0, "Raise pixels to this power; 0.5 brings out faint ones.", gt=0)
    inputs: Literal["auto", "raw", "standardize", "whiten"] = option(
        "auto",
        "Scaling, fitted on training data. `auto` leaves pixels in [0, 1] and"
        " standardizes everything else.",
    )
    whiten_epsilon: float = option(0.1, "Added to each variance before whitening.", gt=0)

    @model_validator(mode="before")
    @classmethod
    def _stop_early_unless_told_how_long(cls, given: dict[str, Any]) -> dict[str, Any]:
        if "epochs" not in given and given.get("validation") != 0:
            smooth = {"average": 2.0} if "average" in cls.model_fields else {}
            given = {"patience": cls.usual_patience, **smooth, **given}
        return {"validation": 0.1, **given} if given.get("patience") else given

    @field_validator("seeds")
    @classmethod
    def _distinct(cls, seeds: list[int]) -> list[int]:
        if len(set(seeds)) < len(seeds):
            raise ValueError("each seed may appear once, or the spread would look too small")
        return seeds

    def is_random(self) -> bool:
        """False if the seed changes nothing, so that one training stands for all seeds."""
        return True

    def shares_cores(self) -> bool:
        """Whether seeds may train side by side, a process each."""
        return True


class DescentOptions(RunOptions):
    """Options of models that learn by gradient descent."""

    optimizer: str = option("adamw", "An optimizer plugin. Its options go in the run too.")
    lr: float = option(0.01, "Learning rate.", gt=0)
    batch_size: PositiveInt | Literal["auto", "all"] = option(
        "auto", "Examples per step. `auto` grows with the data, from 16 to 1,024."
    )
    fresh_batches: PositiveInt | None = option(
        None, "Make an epoch this many batches, and never train on an example twice."
    )
    schedule: Literal["constant", "linear", "cosine"] = option(
        "constant", "How the rate falls to zero over `epochs`."
    )
    warmup: float = option(0.0, "Share of the steps over which the rate first rises.", ge=0, lt=1)
    average: float = option(
        0.0,
        "Score with a running average of the weights over about this many epochs;"
        " 2 if `epochs` is left out.",
        ge=0,
    )
    label_smoothing: float = option(0.0, "Share of a label spread over all classes.", ge=0, lt=1)
    class_weights: Literal["equal", "balanced"] = option(
        "equal", "`balanced` makes each class count the same, however rare."
    )
    shift: int = option(0, "Move training images by up to this many pixels.", ge=0, le=32)
    flip: float = option(0.0, "Chance of mirroring a training image.", ge=0, le=1)
    erase: int = option(0, "Blank a square this wide in half the training images.", ge=0)
    augmented: float = option(1.0, "Share of the images that `shift` moves.", gt=0, le=1)
    clean_epochs: int = option(0, "End with this many epochs of unchanged images.", ge=0)
    precision: Literal["float32", "mixed"] = option(
        "float32", "`mixed` multiplies in bfloat16 where the hardware has it, else in float32."
    )
    device: str = option("cpu", "`cpu`, `cuda` or `cuda:N`.", pattern=r"^(cpu|cuda(:\d+)?)$")
    threads: PositiveInt = option(1, "Threads per seed. Above 1, seeds take turns.")
    log_every: PositiveInt = option(1, "Epochs between points of the learning curve.")
    stop_loss: float | None = option(
        None, "Stop once the last batch's loss is at most this, and the next two hold too.", gt=0
    )
    stop_change: float = option(0.001, "The last two batch losses are this close.", ge=0)
    min_epochs: int = option(12, "At least this many epochs are done.", ge=1)

    def shares_cores(self) -> bool:
        return self.device == "cpu" and self.threads == 1


class GradientOptions(DescentOptions):
    """Options of networks that descend whichever loss the run names."""

    loss: str | None = option(
        None, "A loss plugin; null is cross_entropy for classes and squared_error for numbers."
    )


class LayerOptions(GradientOptions):
    """Options of multilayer perceptrons."""

    hidden: list[Annotated[int, Field(ge=1, le=65536)]] = option(
        [128, 64], "Units in each hidden layer; [] is a linear model."
    )
    activation: str = option("relu", "An activation plugin. Its options go in the run too.")
    dropout: float = option(0.0, "Chance of silencing a hidden unit in training.", ge=0, le=0.95)
    weight_std: float | None = option(
        None, "Spread of the first weights; null is 1/sqrt(the layer's inputs).", ge=0
    )
    bias_std: float = option(0.0, "Spread of the first biases.", ge=0)


class RosenblattOptions(RunOptions):
    """Options of Rosenblatt's rule."""

    lr: float = option(1.0, "Size of a correction.", gt=0)
    keep: Literal["last", "pocket", "averaged"] = option(
        "averaged", "The final weights, those with fewest mistakes, or the mean over all visits."
    )
    order: Literal["shuffled", "fixed", "first_wrong"] = option(
        "shuffled", "How examples are visited. With `first_wrong` an epoch is one correction."
    )

    def is_random(self) -> bool:
        return self.order == "shuffled"
