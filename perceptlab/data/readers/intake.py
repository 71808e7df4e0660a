"""From an entry of `files` to a data set: read, label, split, and say what was done."""

from pathlib import Path

import numpy as np

from perceptlab.data.about import Column, Splitting
from perceptlab.data.dataset import Dataset, Origin, Split
from perceptlab.data.identity import prefix_digests
from perceptlab.data.readers import arrays
from perceptlab.data.readers.checks import giveaways, imbalance, name_classes, tame_numbers, tiny
from perceptlab.data.readers.dividing import TEST, Division, Rows, divide
from perceptlab.data.readers.examples import Examples
from perceptlab.data.readers.images import read_image_folder
from perceptlab.data.readers.kinship import relate
from perceptlab.data.readers.options import FileOptions
from perceptlab.data.readers.tabular import read_table
from perceptlab.data.readers.wild import with_ranges
from perceptlab.errors import LabError

FOLDS, MOST_FOLDED_ROWS, MOST_FOLDED_CELLS = 5, 50_000, 50_000_000


def build_dataset(folder: Path, options: FileOptions) -> Dataset:
    main = read_examples(folder / options.path, options)
    if options.test:
        if main.test or (folder / options.test).is_dir():
            raise LabError(
                f"`test: {options.test}` must be a single file, for data with no test part of its "
                "own. A folder holds its test examples in `test/`, or in t10k-* files."
            )
        main.test = read_examples(folder / options.test, options, like=main)
    return split_examples(main, options)


def read_examples(path: Path, options: FileOptions, like: Examples | None = None) -> Examples:
    if not path.is_dir() and path.suffix.lower() != ".npz" and not arrays.is_idx(path):
        return read_table(path, options, like)
    if options.names_columns:
        raise LabError(
            f"{path} has no named columns. Remove `group`, `time`, `ignore` and `types`."
        )
    if arrays.is_idx(path):
        raise LabError(f"{path} is one of a set. Name the folder that holds the IDX files.")
    if not path.is_dir():
        return arrays.read_npz_examples(path, options.target, options.task, like)
    if any(map(arrays.is_idx, path.iterdir())):
        return arrays.read_idx_folder(path, options.task)
    if options.task == "regression":
        raise LabError(f"{path}: a folder of images has classes. Remove `task`.")
    return read_image_folder(path, options.size)


def split_examples(main: Examples, options: FileOptions) -> Dataset:
    """Reads no file: `options.path` only names the examples in messages."""
    parts, own = [part for part in (main, main.test) if part], len(main.y)
    if len({(part.x.shape[1:], part.x.dtype) for part in parts}) > 1:
        raise LabError(
            f"{options.path}: the test examples have another shape or type than the rest."
        )
    x = np.concatenate([part.x for part in parts]) if main.test else main.x
    classes, y, notes = (tame_numbers if main.labels is None else name_classes)(parts, options)
    rows, time, on_kin = relate(parts, x, y, options)
    about = main.about.copy()
    division = divide(rows, _folds(rows, about.get("columns"), options), options)
    splits, origins = _splits(Split(x, y), division, own)
    notes = [*(note for part in parts for note in part.notes), *notes, *on_kin, *division.notes]

    if "columns" in about:
        about["columns"], on_wild = with_ranges(about["columns"], x, division.part >= 0, own)
        trained = np.flatnonzero(division.part >= 0)
        told = giveaways(x, y, trained, rows.draws, about["columns"], time)
        notes += [*on_wild, *dict.fromkeys(told)]
        targets = y if classes else np.concatenate([part.y for part in parts])
        about["prefixes"] = {
            "validation": prefix_digests(targets[:own]),
            "test": prefix_digests(targets[own:] if main.test else targets),
        }
    about.setdefault("target", options.target or "y")
    key = None if rows.leader is None else about.get("habits", {}).get("group")
    group = " and ".join(key) if isinstance(key, list) else key
    about["splitting"] = _splitting(rows, group, time, division.folds)
    about["splitting"]["group"] = group
    notes.append(about["splitting"]["why"])
    if "habits" in about:
        about["habits"] = {**about["habits"], "group": key, "time": time}
    if classes:
        notes += [*tiny(y, classes), *imbalance(splits["train"].y)]
    about["notes"] = [_summary(splits, classes, division.folds), *notes]
    test = splits.get("test")
    return Dataset(splits["train"], test, classes, splits.get("validation"), about, origins)


def _folds(rows: Rows, columns: list[Column] | None, options: FileOptions) -> int:
    if options.folds or options.validation or not columns:
        return options.folds or 0
    held_out = options.test_share if rows.own == len(rows.usable) else 0
    trained = np.count_nonzero(rows.usable[: rows.own]) * (1 - held_out)
    width = sum(len(column.get("categories", "1")) for column in columns)
    return FOLDS if trained <= MOST_FOLDED_ROWS and trained * width <= MOST_FOLDED_CELLS else 0


def _splits(
    whole: Split, division: Division, own: int
) -> tuple[dict[str, Split], dict[str, Origin]]:
    part, place = division.part, np.arange(len(division.part))
    place[own:] -= own
    chosen = (
        {"train": part >= 0} if division.folds else {"train": part == 0, "validation": part == 1}
    )
    if (part == TEST).any():
        chosen["test"] = part == TEST
    origin = Origin(place, division.draw, part.clip(0, None if division.folds else 0))
    return (
        {name: whole.take(rows) for name, rows in chosen.items()},
        {name: origin.take(rows) for name, rows in chosen.items()},
    )


def _splitting(rows: Rows, group: str | None, time: str | None, folds: int) -> Splitting:
    together = f"rows that share their {group or 'group'} stay in one split"
    together += " (to predict for these same ones, set `group: false`)"
    if time:
        why = (
            f"the rows latest in {time} are held out, and validation follows training (see `time`)"
        )
        why += "" if rows.leader is None else f"; {together}"
        return Splitting(by="time", column=time, folds=folds, why=why)
    if rows.leader is not None:
        return Splitting(by="group", column=group, folds=folds, why=together)
    return Splitting(by="rows", column=None, folds=folds, why="rows are split at random")


def _summary(splits: dict[str, Split], classes: list[str], folds: int) -> str:
    sizes = [f"{len(split.y):,} {name}" for name, split in splits.items()]
    if folds:
        sizes[0] += f" in {folds} folds"
    kind = f"in {len(classes)} classes" if classes else "of a number"
    return f"{sum(len(split.y) for split in splits.values()):,} examples {kind}: {', '.join(sizes)}"
