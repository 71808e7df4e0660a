"""Reads ISO 8601 dates in ONNX, and takes them apart as `columns.DATE_PARTS` does."""

import numpy as np

from perceptlab.exporting.nodes import Value

ISO = (
    r"\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])"
    r"([T ]([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?(Z|[+-]\d\d(:\d\d)?)?)?"
)
# The calendar repeats itself every 400 years. These are counted from 1970.
MONTHS, DAYS = 4800, 146097
MONTH_STARTS = np.arange(MONTHS + 1).astype("M8[M]").astype("M8[D]").astype(float)


def days(text: Value, is_gap: Value, name: str) -> Value:
    """Since 1970, in UTC if there is a zone. A gap counts as day 0; other text stops the run."""
    text = is_gap.op("Where", "1970-01-01", text)
    valid = text.matches(ISO)
    zero = valid.require(f"{name} takes dates written as 2024-12-31 or 2024-12-31T23:59:00")
    date, after_t = valid.op("Where", text, "1970-01-01").cut("Z")[0].cut("T")
    date, after_space = date.cut(" ")
    clock, east = after_t.op("StringConcat", after_space).cut("+")
    clock, west = clock.cut("-")
    year, month, day = map(_number, date.cut("-", 3))
    months = (year - 1970) * 12 + month - 1
    whole = months // MONTHS * DAYS + (months % MONTHS).among(MONTH_STARTS) + day - 1
    return (whole * 86400 + _seconds(clock) - _seconds(east) + _seconds(west)) / 86400 + zero


def part(days: Value, name: str) -> Value:
    """The month, weekday or hour, each counted from 0."""
    if name == "hour":
        return (days * 24 + 1e-6) // 1 % 24
    if name == "weekday":
        return (days // 1 + 3) % 7
    day = days // 1 % DAYS
    nearest = (day / (DAYS / MONTHS) + 0.5) // 1  # of the months' starts
    return (nearest - day.op("Less", nearest.among(MONTH_STARTS)).double()) % 12


def _seconds(clock: Value) -> Value:
    hours, minutes, seconds = map(_number, clock.cut(":", 3))
    return hours * 3600 + minutes * 60 + seconds


def _number(digits: Value) -> Value:
    """No digits are 0."""
    return digits.graph.op("StringConcat", "0", digits).double()
