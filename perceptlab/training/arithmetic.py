"""Makes a lesson's plain `@` fast, from outside the lesson.

Every choice here follows from the processor's features and the shapes. None is made by timing,
so a machine always takes the same path and gives the same bytes.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import torch

from perceptlab.errors import LabError


@cache
def _processor() -> set[str]:
    """Its maker and features, as Linux names them. Elsewhere, none."""
    info = Path("/proc/cpuinfo")
    return set(info.read_text().partition("\n\n")[0].split()) if info.exists() else set()


def onednn_from() -> int | None:
    """The multiply-adds from which float32 products should go to oneDNN; None if none should.

    Torch multiplies with MKL, which leaves AVX-512 unused on AMD. oneDNN uses it, but costs more
    per call. It is twice as fast on Zen 5, the first with VP2INTERSECT, and a tenth on Zen 4.
    """
    features = _processor()
    if not features >= {"AuthenticAMD", "avx512f"} or "amx_bf16" in features or _onednn_rounds():
        return None
    return 3_000_000 if "avx512_vp2intersect" in features else 20_000_000


@contextmanager
def _allowing(precision: str) -> Iterator[None]:
    products = torch.backends.mkldnn.matmul  # type: ignore[attr-defined]
    usual, products.fp32_precision = products.fp32_precision, precision
    try:
        yield
    finally:
        products.fp32_precision = usual


@cache
def _onednn_rounds() -> bool:
    """Allowing bfloat16 is the public way to reach oneDNN. Does this version take up the offer?"""
    x = torch.full((256, 256), 1 + 2**-12)  # in bfloat16, 1
    with _allowing("bf16"):
        return not torch.equal(x @ torch.eye(256), x)


def find_device(name: str) -> torch.device:
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise LabError(f"torch finds no {name} on this machine. Set `device: cpu`.")
    return device


def working_type(precision: str, device: torch.device) -> torch.dtype:
    """bfloat16 if asked for and native. Emulated, it would be far slower than float32."""
    if precision != "mixed":
        return torch.float32
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = bool(_processor() & {"avx512_bf16", "amx_bf16", "bf16"})  # the last is Arm's
    return torch.bfloat16 if native else torch.float32


@contextmanager
def fast_products(largest: int, device: torch.device, dtype: torch.dtype) -> Iterator[None]:
    """Inside, products are computed in `dtype`. `largest` is the biggest one's multiply-adds."""
    least = onednn_from()
    with (
        _allowing("bf16" if least and largest >= least else "ieee"),
        torch.autocast(device.type, torch.bfloat16, dtype == torch.bfloat16, False),
    ):
        yield


def machine(device: torch.device, dtype: torch.dtype) -> dict[str, str]:
    """What can change the last digits of a result."""
    kernels = torch.backends.cpu.get_cpu_capability()
    kernels += f", oneDNN from {onednn_from():,}" if onednn_from() else ""
    return {
        "torch": str(torch.__version__),
        "kernels": torch.cuda.get_device_name(device) if device.type == "cuda" else kernels,
        "arithmetic": str(dtype).removeprefix("torch."),
    }
