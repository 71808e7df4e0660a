"""The IDX format of MNIST and its relatives: a type, a shape, then big-endian values."""

import math

import numpy as np

from perceptlab.errors import LabError

TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def parse_idx(content: bytes, where: object) -> np.ndarray:
    if len(content) < 4 or content[:2] != b"\0\0" or content[2] not in TYPES or not content[3]:
        raise LabError(f"{where} is not an IDX file. If it is compressed, end its name with .gz.")
    dtype, start = np.dtype(TYPES[content[2]]), 4 + 4 * content[3]
    shape = [int.from_bytes(content[at : at + 4], "big") for at in range(4, start, 4)]
    expected = start + math.prod(shape) * dtype.itemsize
    if len(content) != expected or len(shape) > 4 or 0 in shape:
        raise LabError(
            f"{where} has {len(content):,} bytes, which is not the table or the images of shape "
            f"{shape} that its header promises. Copy or download it again."
        )
    values = np.frombuffer(content, dtype, offset=start).reshape(shape)
    return values.astype(dtype.newbyteorder("="))
