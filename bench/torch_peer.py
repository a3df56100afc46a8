"""What users write in PyTorch: the criterion by our hand-derived mathematics, and an MLP."""

import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from numpy.typing import NDArray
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
    return {"eager": criterion, "compiled": torch.compile(criterion, dynamic=False)}


@dataclass
class Recipe:
    hidden: tuple[int, ...]
    activation: str
    rate: float
    batch: int = 1024


def train_mlp(
    recipe: Recipe, rows: NDArray[Any], test: NDArray[Any], epochs: int, seed: int = 0
) -> tuple[float, float]:
    """Adam with a one-cycle rate. Returns the seconds, and the test RMSE of the last column."""
    torch.manual_seed(seed)
    mean, spread = rows.mean(axis=0), rows.std(axis=0)
    train, unseen = (torch.from_numpy((table - mean) / spread) for table in (rows, test))
    layers = []
    for reads, units in itertools.pairwise([rows.shape[1] - 1, *recipe.hidden]):
        layers += [torch.nn.Linear(reads, units), getattr(torch.nn, recipe.activation)()]
    model = torch.nn.Sequential(*layers, torch.nn.Linear(recipe.hidden[-1], 1))
    adam = torch.optim.Adam(model.parameters(), fused=True)
    steps = epochs * -(-len(rows) // recipe.batch)
    schedule = torch.optim.lr_scheduler.OneCycleLR(adam, recipe.rate, total_steps=steps)
    start = time.perf_counter()
    for _ in range(epochs):
        for batch in train[torch.randperm(len(rows))].split(recipe.batch):
            adam.zero_grad()
            torch.nn.functional.mse_loss(model(batch[:, :-1]), batch[:, -1:]).backward()
            adam.step()
            schedule.step()
    seconds = time.perf_counter() - start
    with torch.no_grad():
        error = torch.nn.functional.mse_loss(model(unseen[:, :-1]), unseen[:, -1:]).sqrt()
    return seconds, float(error * spread[-1])
