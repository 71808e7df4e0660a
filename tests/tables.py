"""A made-up table of customers, and ways to save it."""

import csv
import datetime
import io

import numpy as np
import openpyxl

from perceptlab.data.readers.intake import read_examples
from perceptlab.data.readers.options import FileOptions

HEADER = ["customer_id", "joined", "plan", "spend", "visits", "active", "comment", "churned"]


def customers(count=400, seed=0):
    rng, rows = np.random.default_rng(seed), []
    for at in range(count):
        plan, spend = (
            str(rng.choice(["basic", "Pro plus", "Премиум"])),
            round(rng.uniform(5, 3000), 2),
        )
        joined = datetime.date(2023, 1, 1) + datetime.timedelta(int(rng.integers(600)))
        visits = None if rng.random() < 0.1 else int(rng.integers(40))
        churned = (spend > 1500) != (plan == "basic")
        comment = f"called on line {at}, and asked; about {rng.integers(999)} things"
        rows.append(
            [
                f"C{at:04}",
                joined,
                plan,
                spend,
                visits,
                bool(rng.random() < 0.5),
                comment,
                "yes" if churned else "no",
            ]
        )
    return rows


def as_text(rows, header=HEADER, cell=lambda value: value, **dialect):
    text = io.StringIO()
    lines = [header, *([None if value is None else cell(value) for value in row] for row in rows)]
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(lines)
    return text.getvalue()


def when(kind, change):
    return lambda value: change(value) if type(value) is kind else value


def table(delimiter=",", **columns):
    return as_text(list(zip(*columns.values(), strict=True)), list(columns), delimiter=delimiter)


def save_workbook(path, hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(list(row))
    book.active = len(sheets) - 1
    book.save(path)


def examples(path, content=None, **options):
    """A file's rows in their order, before any split."""
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_examples(path, FileOptions(**{"path": path.name, "target": "y", **options}))
