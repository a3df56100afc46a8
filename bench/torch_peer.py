"""The criterion and its gradient in batched PyTorch: the same hand-derived mathematics as ours."""

from collections.abc import Callable

import torch
from torch import Tensor

Criterion = Callable[[Tensor, Tensor, Tensor, float], tuple[Tensor, Tensor]]


def criterion(x: Tensor, y: Tensor, w: Tensor, penalty: float) -> tuple[Tensor, Tensor]:
    """x is (1 + inputs) x rows, y is targets x rows, and w is members x units x (1 + inputs).

    y is centred. The states never are, to save two passes over them.
    """
    rows = x.shape[1]
    h = torch.matmul(w, x).tanh_()
    mean = h.mean(dim=2, keepdim=True)
    scatter = torch.baddbmm(mean * mean.mT, h, h.mT, beta=-1, alpha=1 / rows)
    scatter.diagonal(dim1=1, dim2=2).add_(penalty)
    factor = torch.linalg.cholesky_ex(scatter).L
    a = torch.cholesky_solve(torch.matmul(h, y.mT) / rows, factor)
    error = torch.baddbmm(y + a.mT @ mean, a.mT, h, alpha=-1)
    decayed = torch.nn.functional.pad(w[:, :, 1:], (1, 0))
    penalties = a.square().sum(dim=(1, 2)) + decayed.square().sum(dim=(1, 2))
    loss = error.square().sum(dim=(1, 2)) / rows + penalty * penalties
    delta = torch.ops.aten.tanh_backward(torch.bmm(a * (-2 / rows), error), h)
    return loss, torch.matmul(delta, x.mT) + 2 * penalty * decayed


def forms() -> dict[str, Criterion]:
    torch._dynamo.reset()
    return {"eager": criterion, "compiled": torch.compile(criterion, dynamic=False)}
