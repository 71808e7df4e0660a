"""A made-up table of customers, and ways to save it."""

import csv
import datetime
import io

import numpy as np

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
