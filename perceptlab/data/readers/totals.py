"""Takes off the row of totals that a spreadsheet has under its data."""

import math
import re

from perceptlab.data.readers.table import Table

LABEL = re.compile(r"(?i)\s*(grand\s+)?(totals?|sum)\s*:?\s*")


def drop_totals(table: Table) -> Table:
    """The word alone is not enough: a cell of the last row must be the sum of those above it."""
    place, *cells = table.db.execute(
        "SELECT rowid, * FROM cells ORDER BY 1 DESC LIMIT 1"
    ).fetchone()
    filled = [at for at, cell in enumerate(cells) if cell]
    if table.rows < 4 or not any(LABEL.fullmatch(cells[at]) for at in filled):
        return table
    if any(_is_sum(table, at, place) for at in filled[:20]):
        table.db.execute("DELETE FROM cells WHERE rowid = ?", [place])
        table.rows -= 1
        table.notes.append("left out the last row, which holds totals")
    return table


def _is_sum(table: Table, column: int, place: int) -> bool:
    for macro in ("point_number", "comma_number"):
        last, above = table.db.execute(
            "SELECT sum(x) FILTER (at_end), sum(x) FILTER (NOT at_end) FROM "
            f"(SELECT {macro}(filled(c{column})) AS x, rowid = {place} AS at_end FROM cells)"
        ).fetchone()
        if last and above and math.isclose(last, above, rel_tol=1e-3):
            return True
    return False
