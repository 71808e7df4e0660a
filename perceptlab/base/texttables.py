"""Tables for a terminal and for Markdown. Users' text stays text in both."""

import re
from collections.abc import Sequence

Rows = Sequence[Sequence[str]]


def plain(text: str) -> str:
    """Without control characters, which a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def escaped(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&#~@!$])", r"\\\1", plain(text))


def terminal_table(header: Sequence[str], rows: Rows) -> str:
    cells = [list(map(plain, row)) for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in cells)


def markdown_table(header: Sequence[str], rows: Rows) -> str:
    lines = [list(map(escaped, row)) for row in (header, ["---"] * len(header), *rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def some(names: list[str], most: int = 3) -> str:
    names = list(dict.fromkeys(names))
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
