"""Finds the column that says whose row each is: an identifier with many values, each repeated."""

import re
from collections.abc import Mapping

import numpy as np

from perceptlab.data.readers.columns import ID_NAME, NUMBERED_NAME, UNREADABLE
from perceptlab.data.readers.examples import Reading

ENTITY = re.compile(
    r"(?i)(patient|subject|subj|participant|person|individual|user|customer|client|member|account"
    r"|household|student|employee|player|speaker|author|device|session|animal)"
    r"[\W_]?(id|no|nr|nbr|num|number|code|key|name|#)?\.?|mrn"
)
CATEGORY = re.compile(
    r"(?i)region|country|state|county|city|town|district|province|zip|post(al|.?code)|categor"
    r"|type|class|grade|brand|neighbou?rhood|occupation|language|colou?r|year|month|week|day|hour"
)
# As P017 is; but not a grade (B3), a band (10-19) or a month (Mar 2024, 2024-Q1).
CODED = re.compile(
    r"(?i)(?!(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W?\d+$|.*q\d\b)"
    r"(?=.*[^\W\d]).*\d.*\d"
)


def find_group(readings: Mapping[str, Reading], y: np.ndarray, numeric: bool) -> str | None:
    """A name counts first, then text, then larger groups. `numeric` is whether `y` is."""
    found = [
        (not _is_named(name), reading.column["kind"] == "number", count, name)
        for name, reading in readings.items()
        if (count := _groups(name, reading, y, numeric))
    ]
    return min(found)[-1] if found else None


def may_measure(reading: Reading) -> bool:
    """Whether numbers that tell individuals apart may also be a trait of theirs, as incomes are."""
    name, values = reading.column["name"], reading.values
    if reading.column["kind"] != "number" or _is_named(name) or NUMBERED_NAME.search(name):
        return False
    distinct = np.unique(values[~np.isnan(values)])
    return bool(np.ptp(distinct) > 10 * len(distinct))  # serial numbers leave few gaps


def _is_named(name: str) -> bool:
    return bool(ENTITY.fullmatch(name) or (ID_NAME.search(name) and not CATEGORY.search(name)))


def _groups(name: str, reading: Reading, y: np.ndarray, numeric: bool) -> int:
    """How many groups the column has; 0 if it is no such identifier."""
    kind, values = reading.column["kind"], reading.values
    text = kind == "category"
    if (
        reading.useless == "free text"
        or not (text or kind == "number")
        or (values[:99] % 1 > 0).any()
    ):
        return 0
    filled = values > 0 if text else ~np.isnan(values)
    distinct, sizes = np.unique(values[filled], return_counts=True)
    count, rows = len(sizes), sizes.sum()
    if count < 10 or rows < len(values) / 2 or sizes.max() > rows / 4 or (distinct % 1).any():
        return 0
    if _is_named(name):
        many = count >= 20 or ENTITY.fullmatch(name)
        return count if many and sizes[sizes > 1].sum() >= 0.2 * rows else 0
    if CATEGORY.search(name) or count < 30 or np.mean(sizes > 1) < 0.6 or rows > 50 * count:
        return 0
    if reading.useless == UNREADABLE:  # quantities with a slip among them
        return 0
    if not text:
        return count if _only_names(values[filled], y[filled], numeric) else 0
    keys = reading.column["categories"][1:999]
    coded = np.mean([bool(CODED.match(key)) for key in keys]) > 0.6
    names = count >= 50 and rows <= 20 * count and not re.search(r"\d", "".join(keys))
    return count if coded or names else 0


def _only_names(values: np.ndarray, y: np.ndarray, numeric: bool) -> bool:
    """Whether equal numbers have alike targets and adjacent ones do not, unlike a quantity's."""
    order = np.random.default_rng(0).permutation(len(y))
    order = order[np.argsort(values[order], kind="stable")]
    # How far apart the targets of neighbours are, and those of any two rows.
    if numeric:
        apart, strangers = np.abs(np.diff(np.argsort(np.argsort(y))[order])) / len(y), 1 / 3
    else:
        shares = np.unique(y, return_counts=True)[1] / len(y)
        apart, strangers = np.diff(y[order]) != 0, float(1 - shares @ shares)
    same = np.diff(values[order]) == 0
    within, between = apart[same], apart[~same]
    error = apart.std() * np.sqrt(1 / len(within) + 1 / len(between))
    alike = between.mean() - within.mean() > max(4 * error, 0.2 * between.mean())
    return bool(alike and between.mean() > 0.6 * strangers)
