"""What is known of a data set besides its arrays. It is stored as JSON, and models carry a copy."""

from typing import Any, Literal, NotRequired, Required, TypedDict

Levels = list[float]  # the values that become black and white


class Column(TypedDict, total=False):
    """One column of a table's matrix, and how its cells are written in a file."""

    name: Required[str]
    kind: Required[str]  # number, date, boolean or category
    categories: list[str]  # the matrix holds positions in this list; -1 for any other
    part: str  # of a date: month, weekday or hour
    decimal: str | None  # this and the next eight: see readers/quantities.py
    dates: str | None
    percent: bool | None
    zoned: bool | None
    gaps: list[str]
    unit: str
    currency: str
    bounds: bool
    century: int
    range: list[float]  # the least and the greatest value trained on
    complete: bool  # no cell that was trained on is a gap


class Habits(TypedDict, total=False):
    """How a table's file is laid out."""

    names: list[str]  # of all its columns
    target: str | None
    target_column: Column  # if the target is a number
    group: str | list[str] | None
    time: str | None
    sheet: str | None
    member: str | None


class Splitting(TypedDict):
    """How the rows of the user's data were divided."""

    by: Literal["rows", "group", "time"]
    column: str | None
    folds: int  # 0 where there is one validation split instead
    why: str  # a plain sentence
    group: NotRequired[str | None]  # also where the split is by time


class DataAbout(TypedDict, total=False):
    columns: list[Column]  # of a table
    habits: Habits  # of the file that the table was read from
    target: str  # the name of the column to predict
    photos: str  # how a photo is brought to the form of these images
    levels: Levels  # the scale of images with more than 8 bits
    splitting: Splitting
    prefixes: dict[str, list[str]]  # for "validation" and "test": see identity.py
    notes: list[str]  # what reading the data turned up
    inputs: dict[str, str | None]  # each of the user's files, and its digest
    spec: dict[str, Any]
