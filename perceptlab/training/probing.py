"""Probes a trained model with changed cells: which columns it needs, and what each one does.

Only held-out rows are used, each answered by the member that never saw it. They are sampled, so
the work hardly grows with the table.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from perceptlab.base.npz import Arrays
from perceptlab.data.about import Column
from perceptlab.training.members import Member
from perceptlab.training.trainer import Trainer

BUDGET = 20_000  # changed rows for one pass over the columns
FEWEST_ROWS, MOST_ROWS, MOST_SHUFFLES = 40, 5000, 5
LEADERS = 8  # among many columns, these get a second pass, on more rows
CELLS_AT_ONCE = 1 << 21
EFFECTS, EFFECT_ROWS, STEPS = 4, 120, 12  # columns, rows to average over, and values to try


class Change(NamedTuple):
    columns: list[int]  # of the matrix
    cells: np.ndarray | float  # to put there


class Probe:
    def __init__(self, trainer: Trainer, members: Sequence[Member]) -> None:
        data, split = trainer.data, trainer.splits[1]
        self.trainer, self.members, self.rng = trainer, members, np.random.default_rng(0)
        self.x, self.y = data.train if data.folds else data.splits[split]
        self.held = np.arange(len(self.y))[trainer.rows(split)]
        self.owner = np.zeros(len(self.y), int)  # the member that answers for each row
        for number, trainee in enumerate(trainer.trainees):
            self.owner[trainee.fold.held] = number
        self.draw = np.arange(len(self.y))
        if origin := trainer.origin(split):
            self.draw[self.held] = origin.draw

    def sample(self, count: int) -> np.ndarray:
        return self.rng.choice(self.held, min(count, len(self.held)), replace=False)

    def answers(self, rows: np.ndarray, changes: Sequence[Change]) -> np.ndarray:
        """[changes, rows, outputs]."""
        x, found = self.x[rows], []
        step = max(CELLS_AT_ONCE // x.size, 1)
        for batch in (changes[at : at + step] for at in range(0, len(changes), step)):
            copies = np.tile(x, (len(batch), 1, 1))
            for copy, change in zip(copies, batch, strict=True):
                copy[:, change.columns] = change.cells
            parts = []
            for number in np.unique(self.owner[rows]):
                member, own = self.members[number], copies[:, self.owner[rows] == number]
                answers = member.answers(member.scores(own.reshape(-1, x.shape[1])))
                parts.append(answers.reshape(*own.shape[:2], -1))
            found.append(np.concatenate(parts, axis=1))
        return np.concatenate(found)[:, np.argsort(np.argsort(self.owner[rows], kind="stable"))]

    def shuffle(self, groups: Sequence[list[int]]) -> Arrays:
        """Each row's credit `before` [rows], and `after` [groups, rows] it gets another's cells."""
        rows = self.sample(min(max(BUDGET // len(groups), FEWEST_ROWS), MOST_ROWS))
        shuffles = min(max(BUDGET // (len(groups) * len(rows)), 1), MOST_SHUFFLES)
        # The rows are in random order, so rolling them is a shuffle that leaves none in place.
        changes = [
            Change(group, self.x[np.roll(rows, 1 + turn)[:, None], group])
            for group in groups
            for turn in range(shuffles)
        ]
        answers = self.answers(rows, [Change([], 0.0), *changes])
        trainer, y = self.trainer, np.tile(self.y[rows], len(answers))
        credits = trainer.goal.credits(y, np.concatenate(answers), trainer.has_chances, False)
        credit = credits.get(trainer.metric, credits.get("squared_error"))
        credit = np.asarray(credit).reshape(len(answers), len(rows))
        after = credit[1:].reshape(len(groups), shuffles, len(rows)).mean(1)
        return {"before": credit[0], "after": after, "draw": self.draw[rows]}

    def effect(self, at: int, column: Column) -> Arrays:
        """The mean `answers` [values, outputs] if every row had each of some usual `values`."""
        cells, labels = self.x[self.sample(MOST_ROWS), at], column.get("categories", [])
        low, high = column.get("range", (-np.inf, np.inf))
        known = cells[(cells >= low) & (cells <= high)]
        if labels:
            values, counts = np.unique(cells[cells >= 0], return_counts=True)
            if "part" not in column:
                values = values[np.argsort(-counts, kind="stable")[:STEPS]]
        elif len(values := np.unique(known)) > STEPS:
            values = np.unique(np.quantile(known, np.linspace(0.02, 0.98, STEPS), method="nearest"))
        if len(values) < 2:
            return {}
        changes = [Change([at], value) for value in values]
        return {
            "name": np.array(column["name"]),
            "kind": np.array(column.get("part", column["kind"])),
            "values": np.array([labels[int(code)] for code in values]) if labels else values,
            "answers": self.answers(self.sample(EFFECT_ROWS), changes).mean(1),
        }


def probe_columns(trainer: Trainer, members: Sequence[Member]) -> dict[str, Arrays]:
    """Folders for outcomes.npz; none unless the data is a table with held-out rows."""
    columns = trainer.data.about.get("columns")
    if not columns or len(trainer.splits) < 2:
        return {}
    probe, groups = Probe(trainer, members), dict[str, list[int]]()
    for at, column in enumerate(columns):  # a date's parts move with it
        groups.setdefault(column["name"], []).append(at)

    def shuffled(names: list[str]) -> Arrays:
        return probe.shuffle([groups[name] for name in names]) | {"names": np.array(names)}

    def leading(found: Arrays, count: int) -> list[str]:
        harm = found["after"].mean(1) * (-1 if trainer.metric == "accuracy" else 1)
        return found["names"][np.argsort(-harm, kind="stable")[:count]].tolist()

    folders = {"shuffled": (last := shuffled(list(groups)))}
    if len(last["draw"]) < len(probe.held) and len(groups) > 3 * LEADERS:
        folders["shuffled again"] = last = shuffled(leading(last, LEADERS))
    effects = []
    for name in leading(last, EFFECTS):  # of a date, the part that moves the answers most
        if parts := list(filter(None, (probe.effect(at, columns[at]) for at in groups[name]))):
            effects.append(max(parts, key=lambda part: np.ptp(part["answers"], axis=0).max()))
    return folders | {f"effect {rank}": effect for rank, effect in enumerate(effects)}
