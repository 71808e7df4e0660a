"""Options of the table network. Each null is chosen from the task and the number of rows."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field, PositiveInt

from perceptlab.options.declaring import option
from perceptlab.options.runs import RunOptions


class TableNetOptions(RunOptions):
    usual_patience: ClassVar[int] = 4

    epochs: int = option(14, "How many times training pauses to score the held-out rows.", ge=1)
    inputs: Literal["auto"] = option("auto", "It scales its inputs itself.")
    hidden: list[Annotated[int, Field(ge=1, le=4096)]] = option([256, 128], "Units in each layer.")
    steps: PositiveInt | None = option(None, "Steps in all; null is 200 to 3,000.", le=100_000)
    batch_size: PositiveInt | None = option(None, "Rows per step; null is 128 to 512.", le=4096)
    lr: float | None = option(None, "The highest rate; null is 0.005, or 0.008 for numbers.", gt=0)
    weight_decay: float = option(0.7, "Shrinks the weights directly, as in AdamW.", ge=0)
    dropout: float | None = option(None, "Null is 0.15, or 0 for numbers.", ge=0, le=0.95)
    bins: int | None = option(None, "Of each column; null is 8 to 32.", ge=0, le=256)
    class_weights: Literal["equal", "balanced"] = option(
        "equal", "`balanced` makes each class count the same, however rare."
    )
