"""An entry of `files` in params.yaml, and the limits on what it may hold."""

import codecs
from typing import Literal

from pydantic import field_validator, model_validator

from perceptlab.options import PluginOptions, option
from perceptlab.options.declaring import Seed

MAX_ROWS = 10_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 200_000_000  # rows times columns
MAX_CATEGORIES = 1_000  # in one column
MAX_CLASSES = 200
MAX_PIXELS = 750_000_000  # values in a whole set of images, once resized
MAX_PHOTO_PIXELS = 80_000_000  # in one image file

VALIDATION = 0.1  # the share of the rows, where there is one split and the entry names none
Task = Literal["classification", "regression"]

PARQUET = (".parquet", ".pq")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


class ReadOptions(PluginOptions):
    """How to read a table. Each is needed only where the file itself is ambiguous."""

    encoding: str = option("utf-8", "Of a text file, such as cp1252 or utf-16.")
    decimal: Literal[".", ","] | None = option(None, "The decimal mark.")
    dates: Literal["day_first", "month_first"] | None = option(None, "How to read 01/02/2024.")
    header: bool | None = option(
        None, "False calls the columns 1, 2, ...; true takes a header that looks like data."
    )
    sheet: str | None = option(
        None, "Of a workbook; null is the first visible one with the columns."
    )
    member: str | None = option(None, "The table to read, of several in a zip.")
    missing: list[str] = option(
        ["na", "n/a", "#n/a", "nan", "null", "?", "-"], "Text that means no value, in any case."
    )
    keep_case: bool = option(False, "Tell labels and categories apart by letter case.")

    @field_validator("encoding")
    @classmethod
    def _known(cls, encoding: str) -> str:
        try:
            "".encode(encoding)
            return codecs.lookup(encoding).name
        except LookupError:
            raise ValueError("no such encoding") from None


class FileOptions(ReadOptions):
    path: str = option(
        ..., "A table, an NPZ file, or a folder of IDX files or of images.", min_length=1
    )
    target: str | None = option(None, "The column to predict. Folders need none.")
    test: str | None = option(None, "A separate file of test examples.")
    task: Task | None = option(None, "classification or regression; null decides by the target.")
    test_share: float = option(0.2, "Held out for testing, unless `test` is given.", ge=0, lt=1)
    folds: int | None = option(
        None,
        "For cross-validation; null is 5, or one split for images and large tables.",
        ge=2,
        le=20,
    )
    validation: float | None = option(
        None, "Held out as one validation split, instead of folds.", gt=0, lt=1
    )
    seed: Seed = option(0, "Fixes the splits.")
    group: str | list[str] | bool | None = option(
        True,
        "A column whose rows stay together, such as a patient; or a list of columns, which stay "
        "inputs. True decides, false is none.",
    )
    time: str | bool | None = option(
        True, "A column whose latest rows are held out; true decides, false is none."
    )
    ignore: list[str] = option([], "Columns to leave out.")
    types: dict[str, Literal["number", "category", "boolean", "date"]] = option(
        {}, "Columns whose type you set, such as {zip: category}."
    )
    size: int = option(32, "A folder's images are scaled to this many pixels a side.", ge=2, le=256)

    @property
    def names_columns(self) -> bool:
        named = (isinstance(value, str | list) for value in (self.group, self.time))
        return bool(self.ignore or self.types or any(named))

    @model_validator(mode="after")
    def _leave_some_for_training(self) -> FileOptions:
        if self.test_share + (self.validation or VALIDATION) > 0.9:
            raise ValueError("`test_share` and `validation` may add up to 0.9 at most")
        if self.folds and self.validation:
            raise ValueError("`validation` is one split in place of `folds`: remove one of them")
        return self
