"""Finds the columns that might order a table's rows in time."""

import re
from collections.abc import Mapping

import numpy as np

from perceptlab.data.readers.examples import Reading
from perceptlab.data.readers.options import FileOptions
from perceptlab.data.readers.quantities import Survey
from perceptlab.errors import LabError

TIME_NAME = re.compile(r"(?i)(^|[\W_])(date|time|ts$|dt$|day$|month$|period$)|date$|timestamp|_at$")
YEAR_NAME = re.compile(r"(?i)(.*?)(?:year|yr)(.*)")
# The names of a year's parts, each followed by those of its own parts.
CALENDARS = (
    ("month|mnth|mon|mo", "day|day.?of.?month", "hour|hr"),
    ("week|wk|week.?(number|no|of.?year)",),
    ("quarter|qtr",),
    ("day|day.?of.?year",),
)
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def _tells_time(reading: Reading) -> bool:
    """A date; or, by its name, one written as a number: 20240131, Unix time or Excel's serial."""
    column = reading.column
    if column["kind"] == "number" and TIME_NAME.search(column["name"]):
        known = reading.values[~np.isnan(reading.values)]
        return bool(len(known) and known.min() > max(1e4, known.max() / 3))
    return column["kind"] == "date"


def find_times(
    survey: Survey, readings: dict[str, Reading], options: FileOptions
) -> dict[str, Reading]:
    if not isinstance(options.time, str):
        whole = {name: with_calendar(reading, readings) for name, reading in readings.items()}
        return {n: r for n, r in whole.items() if r is not readings[n] or _tells_time(r)}
    name = survey.table.spelled(options.time)
    found = survey.describe(name, survey.likeliest(name) or "date", insist=True)
    if not found or np.isnan(found[1]).all():
        raise LabError(f"{survey.table.path}: the `time` column {name!r} needs dates or numbers.")
    return {name: with_calendar(Reading(*found), readings)}


def with_calendar(year: Reading, readings: Mapping[str, Reading]) -> Reading:
    """If this is a year, and other columns are its month, day and so on: numbers in their order.

    They are named alike, as YrSold and MoSold are.
    """
    named = YEAR_NAME.fullmatch(year.column["name"])
    if not named or year.column["kind"] != "number" or (year.values % 1 > 0).any():
        return year
    before, after = map(re.escape, named.groups())
    for calendar in CALENDARS:
        values = year.values
        for part in calendar:
            names = [n for n in readings if re.fullmatch(f"(?i){before}({part}){after}", n)]
            if not names or (places := _places(readings[names[0]])) is None:
                break
            values = 400 * values + np.nan_to_num(places)
        if values is not year.values:
            return year._replace(values=values)
    return year


def _places(part: Reading) -> np.ndarray | None:
    """The numbers in cells such as 3, March or Q3; None if the column holds anything else."""
    if part.column["kind"] == "number":
        return None if ((part.values < 0) | (part.values > 366)).any() else part.values
    places = [0]
    for key in part.column.get("categories", [])[1:]:
        if (short := key[:3].lower()) in MONTHS:
            places.append(MONTHS.index(short) + 1)
        elif numbered := re.fullmatch(r"(?i)[mqw](\d\d?)", key):
            places.append(int(numbered[1]))
        else:
            return None
    return np.array([*places, 0], float)[part.values.astype(int)] if places[1:] else None
