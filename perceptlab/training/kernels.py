"""The few operations that training spends its time in, each behind a plain name.

Every choice here follows from the processor's features and the shapes. None is made by timing,
so a machine always takes the same path and gives the same bytes.
"""

from functools import cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor


@cache
def _processor() -> set[str]:
    """Its maker and features, as Linux names them. Torch before 2.11 cannot tell."""
    info = Path("/proc/cpuinfo")
    return set(info.read_text().partition("\n\n")[0].split()) if info.exists() else set()


@cache
def onednn_from() -> int | None:
    """The multiply-adds from which a float32 product goes to oneDNN; None if none does.

    Torch multiplies with MKL, which leaves AVX-512 unused on AMD. oneDNN uses it, but costs more
    per call. It is twice as fast on Zen 5, the first with VP2INTERSECT, and a tenth on Zen 4.
    """
    if not (_processor() >= {"AuthenticAMD", "avx512f"} and torch.backends.mkldnn.is_available()):
        return None
    return 500_000 if "avx512_vp2intersect" in _processor() else 20_000_000


def _suits_onednn(x: Tensor, multiply_adds: int) -> bool:
    least = onednn_from()
    if least is None or torch.compiler.is_exporting():
        return False
    return multiply_adds >= least and x.is_cpu and x.dtype == torch.float32


def working_type(precision: str, device: torch.device) -> torch.dtype:
    """bfloat16 if asked for and native. Emulated, it would be far slower than float32."""
    if precision != "mixed":
        return torch.float32
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = bool(_processor() & {"avx512_bf16", "amx_bf16", "bf16"})  # the last is Arm's
    return torch.bfloat16 if native else torch.float32


def linear(x: Tensor, w: Tensor, b: Tensor | None = None) -> Tensor:
    """x w^T + b, in the type of x: [rows, inputs], [units, inputs] -> [rows, units]."""
    if w.dtype != x.dtype:
        w, b = w.to(x.dtype), None if b is None else b.to(x.dtype)
    if _suits_onednn(x, x.shape[0] * w.numel()):
        # The operator that torch.compile emits. Unlike to_mkldnn, it copies neither side.
        return torch.ops.mkldnn._linear_pointwise(x, w, b, "none", [], "")
    return torch.nn.functional.linear(x, w, b)


def input_gradient(gradient: Tensor, w: Tensor) -> Tensor:
    """gradient w: [rows, units], [units, inputs] -> [rows, inputs]."""
    return linear(gradient, w.T)


def parameter_gradients(gradient: Tensor, x: Tensor) -> list[Tensor]:
    """For w, gradient^T x: [units, inputs]. For b, the sum over rows: [units]."""
    # oneDNN copies its first operand to transpose it, so that should be the narrower one.
    swap = 2 * x.shape[1] <= gradient.shape[1] and _suits_onednn(x, x.numel() * gradient.shape[1])
    dw = linear(x.T, gradient.T).T.contiguous() if swap else linear(gradient.T, x.T)
    return [dw.float(), gradient.sum(0).float()]


def softmax(scores: Tensor) -> Tensor:
    """Over each row. Torch vectorizes along the last axis, so the long one goes there."""
    return scores.T.softmax(0).T


def log_softmax(scores: Tensor) -> Tensor:
    return scores.T.log_softmax(0).T


def dropout_mask(like: Tensor, chance: float, rng: np.random.Generator) -> Tensor:
    """0 with this chance (to the nearest 1/256), else what keeps the mean unchanged."""
    cut = round(256 * chance)
    draws = rng.bit_generator.random_raw(like.numel() // 8 + 1).view(np.uint8)[: like.numel()]
    kept = torch.from_numpy((draws >= cut).view(np.uint8)).to(like.device)
    return kept.to(like.dtype).mul_(256 / (256 - cut)).view(like.shape)
