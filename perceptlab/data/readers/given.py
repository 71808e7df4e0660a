"""Makes a data set of inputs and targets that are in memory, as `intake` does of a file."""

from dataclasses import replace

import numpy as np

from perceptlab.data.about import DataAbout
from perceptlab.data.dataset import Dataset
from perceptlab.data.readers.arrays import as_inputs
from perceptlab.data.readers.columns import column_names, plain_columns
from perceptlab.data.readers.examples import Examples
from perceptlab.data.readers.frames import IN_MEMORY, Frame, open_frame
from perceptlab.data.readers.intake import split_examples
from perceptlab.data.readers.options import FileOptions
from perceptlab.data.readers.source import Source
from perceptlab.data.readers.spelling import name_key, value_key
from perceptlab.data.readers.tabular import table_examples
from perceptlab.errors import LabError


def given_dataset(
    frame: Frame, y: np.ndarray, labels: list[str] | None, options: FileOptions
) -> Dataset:
    """`y` holds positions in `labels`, or numbers. Each label is a class, even one such as NA."""
    names = column_names(plain_columns(len(frame.columns)))
    if options.names_columns or not frame.is_matrix:
        examples = replace(_table_examples(frame.named(names), y, options), labels=labels, y=y)
    else:  # as an NPZ file is read
        x = as_inputs(np.column_stack(frame.columns), IN_MEMORY)
        examples = Examples(x, labels, y, about=DataAbout(columns=plain_columns(x.shape[1])))
    for keep_case in (options.keep_case, True):
        if len({value_key(label, keep_case) for label in labels or ()}) == len(labels or ()):
            return split_examples(examples, options.model_copy(update={"keep_case": keep_case}))
    raise LabError("y has labels that differ only in their spaces or zeros. Spell them one way.")


def _table_examples(frame: Frame, y: np.ndarray, options: FileOptions) -> Examples:
    names, target = frame.names or [], options.target or "y"
    while name_key(target) in map(name_key, names):
        target += "_"
    types = dict.fromkeys(frame.coded(), "category") | options.types
    options = options.model_copy(update={"target": target, "types": types})
    ignored = set(map(name_key, options.ignore))
    source = Source(IN_MEMORY, [name for name in names if name_key(name) not in ignored], options)
    with open_frame(Frame([*frame.columns, y], [*names, target]), source) as table:
        return table_examples(table, options)
