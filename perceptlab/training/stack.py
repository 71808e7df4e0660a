"""The table network's layers for several members at once, with backpropagation written out.

Every tensor has the member as its first axis, so one batched product serves all the folds, as in
TabM (Gorishniy, Kotelnikov and Babenko, 2025). The learned input scales are RealMLP's.
"""

import itertools
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.optim.adamw import adamw

Tensors = Mapping[str, Tensor]
SCALE_RATE, BETAS = 0.15, (0.8, 0.99)


def forward(p: Tensors, inputs: Tensor, masks: Sequence[Tensor] = ()) -> list[Tensor]:
    """Each layer's input, and lastly the scores [members, rows, outputs]."""
    x = [inputs * (p["input_scale"] * p["column_scale"].gather(2, p["column"]))]
    depth = sum(name[0] == "w" and name[1:].isdigit() for name in p)
    for k in range(depth - 1):
        a = torch.bmm(x[k], p[f"w{k}"]).add_(p[f"b{k}"]).relu_()
        x.append(a.mul_(masks[k]) if masks else a)
    w, b = p[f"w{depth - 1}"], p[f"b{depth - 1}"]
    return [*x, torch.bmm(w.mT, x[-1].mT).mT + b]  # with few outputs, this way round is faster


class Stack:
    """The parameters `p` and their gradients `dp` are views of flat tensors, for a quick update."""

    def __init__(self, column: Tensor, columns: int, widths: Sequence[int]) -> None:
        """`column` [members, 1, inputs] says which of the table's columns each input is from."""
        members, _, inputs = column.shape
        layers = list(enumerate(itertools.pairwise([inputs, *widths])))
        groups = [
            {f"w{k}": shape for k, shape in layers},
            {f"b{k}": (1, units) for k, (_, units) in layers},
            {"input_scale": (1, inputs), "column_scale": (1, columns)},
        ]
        self.shapes = {name: (members, *s) for group in groups for name, s in group.items()}
        sizes = [sum(members * a * b for a, b in group.values()) for group in groups]
        self.flat, *others = torch.zeros(4, sum(sizes))  # and the gradient, and Adam's two means
        self.groups = list(zip(*(t.split(sizes) for t in (self.flat, *others)), strict=True))
        self.column, self.depth, self.steps = column, len(layers), torch.zeros(len(groups))
        self.p, self.dp = self.views(self.flat), self.views(others[0])

    def views(self, flat: Tensor) -> dict[str, Tensor]:
        parts = flat.split([a * b * c for a, b, c in self.shapes.values()])
        named = zip(self.shapes.items(), parts, strict=True)
        return {name: part.view(shape) for (name, shape), part in named} | {"column": self.column}

    def backward(self, x: Sequence[Tensor], dz: Tensor, keep: float) -> None:
        """`dz` is the loss's gradient at the scores, and `keep` the share that dropout kept."""
        p, dp = self.p, self.dp
        for k in reversed(range(self.depth)):
            torch.bmm(x[k].mT, dz, out=dp[f"w{k}"])
            torch.sum(dz, 1, keepdim=True, out=dp[f"b{k}"])
            if k > 0:  # a unit that is off or dropped passes nothing back
                w = p[f"w{k}"].mT
                da = torch.bmm(dz, w / keep if keep < 1 else w)
                dz = torch.ops.aten.threshold_backward(da, x[k], 0)
        # Scaling an input is the same as scaling its weights, so this needs no further product.
        pull = (dp["w0"] * p["w0"]).sum(2)[:, None]
        dp["input_scale"].copy_(pull)
        dp["column_scale"].zero_().scatter_add_(2, self.column, pull)
        for name in ("input_scale", "column_scale"):
            dp[name].div_(p[name]).nan_to_num_(0, 0, 0)

    def update(self, lr: float, decay: float, pace: float) -> None:
        """AdamW. Only the weights decay, and the scales learn much faster than the rest."""
        settings = (lr, decay), (lr, 0.0), (SCALE_RATE, 0.0)
        for tensors, step, (rate, pull) in zip(self.groups, self.steps, settings, strict=True):
            p, dp, mean, square = ([tensor] for tensor in tensors)
            adamw(
                *(p, dp, mean, square, [], [step]),
                fused=True,
                amsgrad=False,
                beta1=BETAS[0],
                beta2=BETAS[1],
                lr=rate * pace,
                weight_decay=pull,
                eps=1e-8,
                maximize=False,
            )
