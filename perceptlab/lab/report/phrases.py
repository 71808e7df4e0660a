"""Small pieces of the page's sentences."""

import json
from collections.abc import Sequence
from typing import Any

from perceptlab.base.texttables import some


def listed(words: Sequence[str], last: str = "and", most: int = 6) -> str:
    if len(words) > most:
        return some(list(words), most - 1)
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def setting(value: Any) -> str:
    """As params.yaml would have it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def count(value: float) -> str:
    """A number of examples, which as a mean over seeds need not be whole."""
    return f"{value:,.1f}".removesuffix(".0")
