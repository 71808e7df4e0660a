"""Changes params.yaml and keeps its comments."""

import copy
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq

from perceptlab.base.files import write
from perceptlab.lab.layout import Lab
from perceptlab.lab.params import check_outline


@contextmanager
def editing_params(lab: Lab) -> Iterator[Any]:
    yaml, text = YAML(), io.StringIO()
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.representer.add_representer(
        type(None), lambda dumper, _: dumper.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    params = yaml.load(lab.params.read_text("utf-8-sig"))
    yield params
    yaml.dump(params, text)
    check_outline(text.getvalue().encode())
    write(lab.params, text.getvalue())


def add_entry(params: Any, section: str, name: str, entry: dict[str, Any]) -> None:
    """Add a one-line entry at the end of a section, above the comments that follow it."""
    entries, line = params[section], CommentedMap(entry)
    line.fa.set_flow_style()
    following = _take_last_comment(params, section)
    entries.fa.set_block_style()
    entries[name] = line
    entries.ca.items[name] = [None, None, following, None]


def _take_last_comment(parent: Any, key: Any) -> Any:
    """Ruamel hangs the lines between two sections on the last value before them."""
    value = parent[key]
    if isinstance(value, CommentedMap) and value and not value.fa.flow_style():
        return _take_last_comment(value, next(reversed(value)))
    slot = parent.ca.items.get(key)
    if not slot or not slot[2]:
        return None
    following = copy.copy(slot[2])
    beside, _, below = following.value.partition("\n")
    following.value = "\n" + below
    if beside:
        slot[2].value = beside + "\n"
    else:
        slot[2] = None
    if hasattr(value, "ca"):
        value.ca.comment = [slot[2], None] if slot[2] else None
    return following if below else None


def set_values(entry: Any, values: dict[str, Any]) -> None:
    """Change or add keys of one entry. New ones go near the top, clear of trailing comments."""
    for key, value in values.items():
        if isinstance(value, list):
            value = CommentedSeq(value)
            value.fa.set_flow_style()
        if key in entry:
            entry[key] = value
        else:
            entry.insert(min(2, len(entry) - 1), key, value)
