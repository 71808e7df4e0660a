"""From stored examples to a model's inputs. Fitted on training data, and saved with the model.

A transform is a few named arrays, one or two per step. `apply` uses only what NumPy and torch
have in common, so training, `predict` and the exported ONNX graph all run this one function.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from perceptlab.base.npz import Arrays
from perceptlab.base.workers import cores
from perceptlab.data.about import Column
from perceptlab.data.dataset import Dataset
from perceptlab.data.fences import fences, is_wild
from perceptlab.errors import LabError
from perceptlab.options import RunOptions

MAX_CELLS = 750_000_000  # examples times inputs: 3 GB of float32
MAX_WHITENED = 4096  # the covariance matrix takes cubic time to decompose
CHUNK_CELLS = 1 << 20
TRANSFORM_OPTIONS = ("resize", "power", "inputs", "whiten_epsilon")


def apply(steps: Mapping[str, Any], x: Any, xp: Any = np) -> Any:
    """[examples, ...] floats -> [examples, inputs]. `xp` is numpy or torch."""
    if "resize_rows" in steps:
        x = steps["resize_rows"] @ x @ steps["resize_columns"]
    x = x.reshape(x.shape[0], -1)
    if "fences" in steps:  # a wild cell is a gap
        x = xp.where((x < steps["fences"][0]) | (x > steps["fences"][1]), math.nan, x)
    if "numbers" in steps:  # a table: fill gaps, mark where they were, and one-hot the categories
        numbers = x[:, steps["numbers"]]
        marks = xp.isnan(x[:, steps["gaps"]]), x[:, steps["categories"]] == steps["codes"]
        filled = xp.where(xp.isnan(numbers), steps["medians"], numbers)
        x = xp.concatenate([filled, *(xp.asarray(m, dtype=x.dtype) for m in marks)], axis=1)
    if "brightest" in steps:
        x = x / steps["brightest"]
    if "power" in steps:
        x = x ** steps["power"]
    if "center" in steps:
        x = x - steps["center"]
        x = x @ steps["whitening"] if "whitening" in steps else x * steps["scale"]
    return x


def transform(steps: Arrays, x: np.ndarray) -> np.ndarray:
    """`apply`, a piece at a time: [examples, *input_shape] in float32."""
    shape = input_shape(steps, x)
    inputs = np.empty((len(x), math.prod(shape)), np.float32)
    for _ in _pieces(steps, x, lambda rows, piece: np.copyto(inputs[rows], piece)):
        pass
    return inputs.reshape(len(x), *shape)


def input_shape(steps: Arrays, x: np.ndarray) -> tuple[int, ...]:
    """(channels, height, width) for images, else (inputs,)."""
    if x.ndim == 2:
        return apply(steps, np.zeros((1, x.shape[1]))).shape[1:]
    size = (len(steps["resize_rows"]),) * 2 if "resize_rows" in steps else x.shape[-2:]
    return (x.shape[1] if x.ndim == 4 else 1, *size)


def _pieces(steps: Arrays, x: np.ndarray, use: Callable[[slice, np.ndarray], Any]) -> Iterator[Any]:
    """`use` each transformed piece. The pieces do not depend on the number of cores."""
    size = max(64, CHUNK_CELLS // math.prod(input_shape(steps, x)))

    def work(start: int) -> Any:
        rows = slice(start, start + size)
        return use(rows, apply(steps, x[rows].astype(np.result_type(x.dtype, np.float32))))

    with ThreadPoolExecutor(cores()) as pool:
        yield from pool.map(work, range(0, len(x), size))


def fit_transform(data: Dataset, options: RunOptions) -> Arrays:
    x, steps = data.train.x, Arrays()
    pixels = data.is_images and x.dtype == np.uint8
    if (options.resize and not data.is_images) or (options.power != 1 and not pixels):
        raise LabError("`resize` and `power` are for images, and this data is not. Remove them.")
    if options.resize:
        steps["resize_rows"] = _resampling(x.shape[-2], options.resize)
        steps["resize_columns"] = _resampling(x.shape[-1], options.resize).T.copy()
    if "columns" in data.about:
        steps |= _table_steps(x, data.about["columns"], fenced=options.inputs != "raw")
    if pixels:
        steps["brightest"] = np.array(255, np.float32)
    if options.power != 1:
        steps["power"] = np.array(options.power, np.float32)

    width = math.prod(input_shape(steps, x))
    examples = sum(len(split.y) for split in data.splits.values())
    if examples * width > MAX_CELLS:
        raise LabError(
            f"{examples:,} examples of {width:,} inputs is past the limit of {MAX_CELLS:,} "
            "values. Use fewer rows, a smaller `resize`, or `ignore` columns of many categories."
        )
    if options.inputs == "raw" or (options.inputs == "auto" and pixels):
        return steps
    if options.inputs == "whiten" and width > MAX_WHITENED:
        raise LabError(
            f"whitening is limited to {MAX_WHITENED:,} inputs, and there are {width:,}. "
            "Use `inputs: standardize`."
        )
    center = sum(_pieces(steps, x, lambda _, piece: piece.sum(0, np.float64))) / len(x)
    steps |= {"center": np.asarray(center, np.result_type(x.dtype, np.float32))}
    steps["scale"] = np.ones_like(steps["center"])
    if options.inputs != "whiten" or not pixels:  # pixels are on one scale already
        steps["scale"] = _scale(steps, x)
    if options.inputs == "whiten":
        steps["whitening"] = _whitening(steps, x, options.whiten_epsilon)
    return steps


def _scale(steps: Arrays, x: np.ndarray) -> np.ndarray:
    variance = sum(_pieces(steps, x, lambda _, piece: np.square(piece).sum(0, np.float64))) / len(x)
    constant = variance <= np.square(steps["center"] * 8 * np.finfo(steps["center"].dtype).eps)
    scale = np.where(constant, 1, variance) ** -0.5
    if "numbers" in steps:  # scaling a rare category's 0 or 1 would make it a huge input
        scale[len(steps["numbers"]) :] = 1
    return np.asarray(scale, steps["center"].dtype)


def _whitening(steps: Arrays, x: np.ndarray, epsilon: float) -> np.ndarray:
    """ZCA: remove the correlations between inputs, staying as close to the picture as possible."""
    sample = x[:: max(1, len(x) // 20_000)]
    covariance = sum(_pieces(steps, sample, lambda _, piece: piece.T @ piece)) / len(sample)
    variances, axes = np.linalg.eigh(covariance)
    whitening = axes * (variances.clip(0) + epsilon) ** -0.5 @ axes.T
    return np.asarray(steps["scale"][:, None] * whitening, steps["center"].dtype)


def _resampling(old: int, new: int) -> np.ndarray:
    """[new, old]: Pillow's bilinear resizing along one axis, as a matrix for whole batches."""
    from PIL import Image

    identity = Image.fromarray(np.eye(old, dtype=np.float32))
    return np.array(identity.resize((old, new), Image.Resampling.BILINEAR))


def _table_steps(x: np.ndarray, columns: list[Column], fenced: bool) -> Arrays:
    numbers, medians, gaps, coded = [], [], [], []
    limits = np.tile([-np.inf, np.inf], (len(columns), 1))
    for at, column in enumerate(columns):
        values = x[:, at].astype(np.float64)
        if "categories" in column:
            coded += [(at, code) for code in np.unique(values[values >= 0])]
            continue
        if fenced:
            low, high = fences(values)
            slack = 1e-6 * max(abs(low), abs(high))  # an exported model gets cells in float32
            limits[at] = low - slack, high + slack
        known = values[~np.isnan(values) & ~is_wild(values, tuple(limits[at]))]
        numbers.append(at)
        medians.append(np.median(known) if len(known) else 0.0)
        if len(known) < len(values):
            gaps.append(at)
    categories, codes = np.array(coded, np.int64).reshape(-1, 2).T
    steps = {
        "numbers": np.array(numbers, np.int64),
        "medians": np.array(medians, np.float64),
        "gaps": np.array(gaps, np.int64),
        "categories": categories.copy(),
        "codes": codes.astype(np.float64),
    }
    return steps | {"fences": limits.T.copy()} if fenced else steps


def unscaled(steps: Arrays, w: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights [units, inputs] and biases that do the same to inputs that were not scaled."""
    if "center" not in steps:
        return w, b
    w = w @ steps["whitening"].T if "whitening" in steps else w * steps["scale"]
    return w, b - w @ steps["center"]
