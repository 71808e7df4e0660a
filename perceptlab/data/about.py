"""What is known of a data set besides its arrays. It is stored as JSON, and models carry a copy."""

from typing import Any, Literal, TypedDict

Column = dict[str, Any]
Habits = dict[str, Any]


class Splitting(TypedDict):
    """How the rows of the user's data were divided."""

    by: Literal["rows", "group", "time"]
    column: str | None
    folds: int  # 0 where there is one validation split instead
    why: str  # a plain sentence


class DataAbout(TypedDict, total=False):
    columns: list[Column]  # of a table
    habits: Habits  # of the file that the table was read from
    target: str  # the name of the column to predict
    photos: str  # how a photo is brought to the form of these images
    levels: Any  # the scale of images with more than 8 bits
    splitting: Splitting
    prefixes: dict[str, list[str]]  # for "validation" and "test": see identity.py
    notes: list[str]  # what reading the data turned up
    inputs: dict[str, str | None]  # each of the user's files, and its digest
    spec: dict[str, Any]
