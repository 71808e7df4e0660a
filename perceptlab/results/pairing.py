"""Finds held-out rows that two results share, or says why there are none."""

import numpy as np

from perceptlab.data.identity import shared_rows
from perceptlab.results.result import Result

ENOUGH_ROWS, ENOUGH_SHARE = 1000, 0.3  # either will do
BOTH_NOW = (
    "To judge the settings alone, keep the old ones as a second run on today's data, "
    "and use `compare --runs`"
)


class Incomparable(Exception):
    """Its message is the cause and the remedy."""


def shared_split(old: Result, new: Result) -> str:
    """Validation if both sides have the same, which spares the test set; otherwise test."""
    if bool(old.record["classes"]) != bool(new.record["classes"]):
        raise Incomparable("one side predicts classes and the other numbers. Give both one `task`")
    causes = []
    for split in ("validation", "test"):
        if split in old.evidence and split in new.evidence:
            if not (cause := why_not(old, new, split)):
                return split
            causes.append(cause)
    cause = causes[-1] if causes else "they have no held-out split in common"
    raise Incomparable(f"{cause}. {BOTH_NOW}")


def why_not(old: Result, new: Result, split: str) -> str | None:
    a, b = (result.record["splits"][split] for result in (old, new))
    if not (a.get("prefixes") and b.get("prefixes")):
        shared = a["fingerprint"].keys() & b["fingerprint"].keys()
        if len(shared) > 1 and all(a["fingerprint"][k] == b["fingerprint"][k] for k in shared):
            return None
        if old.record["format"] != new.record["format"] and old.record["inputs"]:
            return "one side's rows were split by an earlier perceptlab"
        return f"the {split} examples differ, as the data or its options did"
    if not shared_rows(a["prefixes"].split(), b["prefixes"].split()):
        return (
            "the targets differ: another column is predicted, or rows were corrected, removed, "
            "inserted or reordered. Only rows added at the end keep results comparable"
        )
    ours, theirs = old.evidence[split].place, new.evidence[split].place
    ways = [result.record["splitting"] for result in (old, new)]
    same = np.array_equal(ours, theirs)
    if ways[0]["by"] != ways[1]["by"] or (ways[0]["column"] != ways[1]["column"] and not same):
        before, after = (way["column"] or "row" for way in ways)
        return f"the rows were split by {before} on one side, and by {after} on the other"
    fewest = min(len(ours), len(theirs))
    if len(np.intersect1d(ours, theirs)) < min(ENOUGH_ROWS, ENOUGH_SHARE * fewest):
        return "other rows were held out, as after changing the entry's `seed` or `test`"
    return None
