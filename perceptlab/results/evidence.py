"""What a comparison needs to know of one split: each seed's means, and the credit of each row.

It goes into git, so it holds no input and no target, and of a large split only a sample.
"""

import base64
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from perceptlab.base.npz import Arrays
from perceptlab.results.metrics import METRICS, Metric

MOST_ROWS = 10_000
MANY_DRAWS = 1000  # with more, a sample takes each draw whole or not at all


@dataclass(frozen=True)
class Evidence:
    rows: int
    by_seed: dict[str, list[float]]  # each credit's mean over all the rows
    place: np.ndarray  # of the rows that were kept, rising
    draw: np.ndarray  # rows with one number are not independent
    credit: Arrays  # of those rows, as a mean over seeds
    wobble: dict[str, float]  # the variance of a row's credit from seed to seed
    variance: float = 0.0  # of the targets
    shrink: float = 1.0  # a variance found from the kept rows, times this, is that of all rows

    def has(self, metric: str) -> bool:
        return METRICS[metric].credit in self.by_seed

    def values(self, metric: Metric) -> np.ndarray:
        """[seeds]."""
        return np.asarray(metric.finish(np.array(self.by_seed[metric.credit]), self.variance))

    def stored(self) -> dict[str, Any]:
        draw = np.unique(self.draw, return_inverse=True)[1]
        arrays = {"place": np.diff(self.place, prepend=0), "draw": np.diff(draw, prepend=0)}
        return {
            "rows": self.rows,
            **self.by_seed,
            "variance": self.variance,
            "shrink": self.shrink,
            "wobble": self.wobble,
            "kept": {name: _pack(array.astype("<i4")) for name, array in arrays.items()},
            "credit": {name: _pack_floats(credit) for name, credit in self.credit.items()},
        }


def gather(credits: Arrays, split: Arrays, most: int = MOST_ROWS) -> Evidence:
    """`credits` are each [seeds, examples]. `split` has `y`, and perhaps `place` and `draw`."""
    y = split["y"]
    # Without places, examples are numbered in the order of their classes, as format 1 has them.
    place = split["place"] if "place" in split else np.argsort(np.argsort(y, kind="stable"))
    draw = split.get("draw", place)
    _, first, family = np.unique(draw, return_index=True, return_inverse=True)
    whole = len(first) > MANY_DRAWS
    # The sample follows from the places alone, so that two runs keep the same rows.
    ticket = (place[first][family] if whole else place).astype(np.uint64) * 2654435761 % 2**32
    kept = np.argsort(ticket, kind="stable")[:most]
    kept = kept[np.argsort(place[kept])]
    return Evidence(
        len(y),
        {name: credit.mean(1).tolist() for name, credit in credits.items()},
        place[kept],
        draw[kept],
        {name: credit[:, kept].mean(0) for name, credit in credits.items()},
        {name: _wobble(credit[:, kept]) for name, credit in credits.items()},
        float(y.var()) if y.dtype.kind == "f" else 0.0,
        len(kept) / len(y) if whole else 1.0,
    )


def joined(seeds: Sequence[Evidence]) -> Evidence:
    """From the evidence of single seeds on one split."""
    one = seeds[0]
    credits = {name: np.stack([seed.credit[name] for seed in seeds]) for name in one.credit}
    return Evidence(
        one.rows,
        {name: [seed.by_seed[name][0] for seed in seeds] for name in credits},
        one.place,
        one.draw,
        {name: credit.mean(0) for name, credit in credits.items()},
        {name: _wobble(credit) for name, credit in credits.items()},
        one.variance,
        one.shrink,
    )


def read_evidence(split: Mapping[str, Any]) -> Evidence:
    """From one of a record's splits."""
    if "right" in split:
        return _from_format_1(split)
    place, draw = (_unpack(split["kept"][name], "<i4").cumsum() for name in ("place", "draw"))
    return Evidence(
        split["rows"],
        {name: split[name] for name in split["credit"]},
        place,
        draw,
        {name: _unpack_floats(text) for name, text in split["credit"].items()},
        split["wobble"],
        split["variance"],
        split["shrink"],
    )


def _from_format_1(split: Mapping[str, Any]) -> Evidence:
    """It has a bit for each seed's answer to each example, the examples sorted by class."""
    sizes = np.array(split["support"])
    y, seeds = np.repeat(np.arange(len(sizes)), sizes), len(split["accuracy"])
    bits = np.unpackbits(_unpack(split["right"], "u1"), count=len(y) * seeds)
    right = bits.reshape(-1, seeds).T.astype(float)
    balanced = right * len(y) / (np.count_nonzero(sizes) * sizes[y])
    return gather({"accuracy": right, "balanced_accuracy": balanced}, {"y": y})


def _wobble(credit: np.ndarray) -> float:
    return float(credit.var(0, ddof=1).mean()) if len(credit) > 1 else 0.0


def _pack(array: np.ndarray) -> str:
    by_byte = array.view("u1").reshape(len(array), -1).T  # which compresses better
    return base64.b64encode(zlib.compress(by_byte.tobytes())).decode()


def _unpack(text: str, dtype: str) -> np.ndarray:
    content = np.frombuffer(zlib.decompress(base64.b64decode(text)), "u1")
    return content.reshape(np.dtype(dtype).itemsize, -1).T.copy().view(dtype).ravel()


def _pack_floats(values: np.ndarray) -> str:
    """To three figures. Scaling by a power of two leaves values that were equal as they were."""
    power = int(np.frexp(np.abs(values).max())[1]) - 15
    return f"{power} {_pack(np.ldexp(values, -power).astype('<f2'))}"


def _unpack_floats(text: str) -> np.ndarray:
    power, packed = text.split()
    return np.ldexp(_unpack(packed, "<f2").astype(float), int(power))
