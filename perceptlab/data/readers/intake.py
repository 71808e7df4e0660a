"""From an entry of `files` to a data set: read, label, split, and say what was done."""

import zlib
from collections import Counter
from pathlib import Path

import numpy as np

from perceptlab.base.files import digest
from perceptlab.data.dataset import SPLITS, Dataset, Split
from perceptlab.data.readers import arrays
from perceptlab.data.readers.checks import giveaways, imbalance, name_classes
from perceptlab.data.readers.columns import choose_columns, column_names, encode_columns, recode
from perceptlab.data.readers.dividing import LEFT_OUT, divide
from perceptlab.data.readers.examples import Examples
from perceptlab.data.readers.images import read_image_folder
from perceptlab.data.readers.labels import read_labels
from perceptlab.data.readers.opening import open_table
from perceptlab.data.readers.options import FileOptions
from perceptlab.data.readers.quantities import Column
from perceptlab.data.readers.source import Source
from perceptlab.data.readers.spelling import name_key
from perceptlab.errors import LabError


def build_dataset(folder: Path, options: FileOptions) -> Dataset:
    main = read_examples(folder / options.path, options)
    if options.test:
        if main.test or (folder / options.test).is_dir():
            raise LabError(
                f"`test: {options.test}` must be a single file, for data with no test part of its "
                "own. A folder holds its test examples in `test/`, or in t10k-* files."
            )
        main.test = read_examples(folder / options.test, options, like=main)
    parts = [part for part in (main, main.test) if part]
    if len({(part.x.shape[1:], part.x.dtype) for part in parts}) > 1:
        raise LabError(
            f"{options.path}: the test examples have another shape or type than the rest."
        )
    classes, y, notes = name_classes(parts, options)
    x = np.concatenate([part.x for part in parts]) if main.test else main.x
    groups = (
        np.concatenate([p.groups for p in parts if p.groups is not None]) if options.group else None
    )
    part, more = divide(x, y, classes, len(main.y), groups, options)
    notes = [*(note for source in parts for note in source.notes), *notes, *more]

    about = dict(main.about)
    if columns := about.get("columns"):
        about["columns"] = columns = [
            _trained_on(c, x[:, at], part == 0) for at, c in enumerate(columns)
        ]
        notes += giveaways(x, y, np.flatnonzero((part == 0) | (part == 1)), columns)
    splits = {name: Split(x, y).take(part == number) for number, name in enumerate(SPLITS)}
    if columns:
        about["fingerprints"] = {name: _fingerprint(s.x, columns) for name, s in splits.items()}
    sizes = ", ".join(f"{len(split.y):,} {name}" for name, split in splits.items())
    summary = f"{np.sum(part != LEFT_OUT):,} examples in {len(classes)} classes: {sizes}"
    about["notes"] = [summary, *notes, *imbalance(splits["train"].y)]
    return Dataset(**splits, classes=classes, about=about, parts=part[: len(main.y)])


def read_examples(path: Path, options: FileOptions, like: Examples | None = None) -> Examples:
    if not path.is_dir() and path.suffix.lower() != ".npz" and not arrays.is_idx(path):
        return _read_table(path, options, like)
    if options.group or options.ignore or options.types:
        raise LabError(f"{path} has no named columns. Remove `group`, `ignore` and `types`.")
    if arrays.is_idx(path):
        raise LabError(f"{path} is one of a set. Name the folder that holds the IDX files.")
    if not path.is_dir():
        return arrays.read_npz_examples(path, options.target)
    if any(map(arrays.is_idx, path.iterdir())):
        return arrays.read_idx_folder(path)
    return read_image_folder(path, options.size)


def _read_table(path: Path, options: FileOptions, like: Examples | None) -> Examples:
    if not options.target:
        raise LabError(f"{path}: say which column to predict, with `target`.")
    source = Source(path, [options.target], options)
    if like:
        wanted = [options.target, *column_names(like.about["columns"])]
        unnamed = options.model_copy(update={"sheet": None, "member": None})
        source = Source(path, wanted, unnamed, like.about["habits"])
    with open_table(source) as table:
        name = table.spelled(options.target)
        if like:
            columns = like.about["columns"]
            x, notes = encode_columns(table, columns)[0], list[str]()
        else:
            columns, x, notes = choose_columns(table, options)
        target, on_labels = read_labels(table, name, options, like.labels if like else None)
        said = [f"{path.name}: {note}" if like else note for note in table.notes]
        notes = [*said, *notes, *on_labels]
        groups = None
        if options.group:
            words = table.words(options.group)
            groups = np.array([*words.keys, ""], object)[words.codes]
        habits = {"names": table.names, "target": name}
        about = {
            "columns": columns,
            "habits": habits | options.model_dump(include={"sheet", "member"}),
        }
        return Examples(x, target.spellings, target.codes, groups=groups, about=about, notes=notes)


def _trained_on(column: Column, codes: np.ndarray, training: np.ndarray) -> Column:
    """Keep only the categories of the training split; `codes` is changed to match."""
    if "categories" not in column:
        return column
    seen = [column["categories"][int(code)] for code in np.unique(codes[training]) if code >= 0]
    codes[:] = recode(codes, column["categories"], seen)
    return {**column, "categories": seen}


def _fingerprint(x: np.ndarray, columns: list[Column]) -> dict[str, str]:
    """A digest per column, so that runs with and without some column remain comparable."""
    prints, alike = {}, Counter(map(name_key, column_names(columns)))
    for column, values in zip(columns, x.T, strict=True):
        if "categories" in column:
            words = [zlib.crc32(word.encode()) for word in column["categories"]]
            values = np.array([*words, -1])[values.astype(int)]
        name = name_key(column["name"])
        key = f"{column['name'] if alike[name] > 1 else name}/{column['kind']}/{column.get('part')}"
        prints[digest(key.encode())[:8]] = digest(np.ascontiguousarray(values))[:8]
    return prints
