"""Times one member's minibatch step against the best PyTorch form of the same work, in turns.

Both sides draw a batch, run two hidden layers forward and back in float32, and take a step of Adam.
PyTorch has plain ReLU, which is cheaper than our smooth one. It needs NumPy and PyTorch.
"""

import argparse
import itertools
import os
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from statistics import median

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import torch
from against_pytorch import KEEP_MEMORY, gemm_rate, seconds, seconds_an_item
from torch import Tensor

ROWS = 16384


@dataclass
class Shape:
    widths: tuple[int, ...]
    batch: int
    members: int

    def useful_flops(self) -> int:
        """Forward, the weights' gradient, and the pull on each layer but the first."""
        layers = [a * b for a, b in itertools.pairwise(self.widths)]
        return 2 * self.batch * (3 * sum(layers) - layers[0])


SHAPES = {
    "small": Shape((8, 32, 32, 1), 128, 64),
    "medium": Shape((17, 64, 64, 5), 256, 32),
    "large": Shape((54, 256, 256, 7), 1024, 4),
}


def loss_of(x: Tensor, y: Tensor, rows: Tensor, parameters: list[Tensor]) -> Tensor:
    h = x[rows]
    for layer in range(0, len(parameters), 2):
        h = torch.baddbmm(parameters[layer + 1], h.relu() if layer else h, parameters[layer])
    return (h - y[rows]).square().sum()


def pytorch_step(shape: Shape, members: int, compiled: bool, device: str) -> Callable[[], None]:
    x, y = (torch.randn(ROWS, shape.widths[end], device=device) for end in (0, -1))
    parameters = [
        (0.1 * torch.randn(members, height, units, device=device)).requires_grad_()
        for reads, units in itertools.pairwise(shape.widths)
        for height in (reads, 1)
    ]
    optimiser = torch.optim.AdamW(parameters, lr=0.003, fused=True)
    loss = torch.compile(loss_of, dynamic=False) if compiled else loss_of
    batches = itertools.cycle(torch.randint(ROWS, (64, members, shape.batch), device=device))

    def step() -> None:
        optimiser.zero_grad()
        loss(x, y, next(batches), parameters).backward()
        optimiser.step()

    for _ in range(3):
        step()
    return step


def best_peer(shape: Shape, compiled: bool, device: str) -> tuple[int, Callable[[], float]]:
    """How many members it is best to step at once, and a timer for that."""

    def timer(step: Callable[[], None], members: int) -> float:
        return seconds(step, device) / members

    counts = {shape.members} | ({1, max(1, shape.members // 4)} if device == "cpu" else set())
    timers = {n: partial(timer, pytorch_step(shape, n, compiled, device), n) for n in counts}
    return min(timers.items(), key=lambda entry: min(entry[1](), entry[1]()))


def compare(name: str, device: str, round_count: int) -> None:
    # A GPU is for large populations.
    crowded = device == "cuda" and name != "large"
    shape = replace(SHAPES[name], members=256) if crowded else SHAPES[name]
    timers = {}
    for form, compiled in [("eager", False), ("torch.compile", True)]:
        members, timer = best_peer(shape, compiled, device)
        timers[f"{form}, {members} at once"] = timer
    plain = f"train/{device}/plain/{'256_' if crowded else ''}{name}/"
    timers["ours"] = partial(seconds_an_item, plain, 1)
    if device == "cpu":
        timers["ours, two threads"] = partial(seconds_an_item, plain, 2)
    timers["ours, preconditioned"] = partial(
        seconds_an_item, plain.replace("plain", "preconditioned"), 1
    )
    if name == "medium" and not crowded:
        timers["ours, ten times the members"] = partial(
            seconds_an_item, plain.replace(name, "10x_members"), 1
        )
    timers["the useful arithmetic at sgemm's rate"] = lambda: (
        shape.useful_flops() / gemm_rate(device, torch.float32)
    )
    rounds = [{label: timer() for label, timer in timers.items()} for _ in range(round_count)]
    print(name)
    for label in timers:
        taken = median(r[label] for r in rounds)
        ratio = median(r[label] / r["ours"] for r in rounds)
        print(f"  {label:<40}{1e6 * taken:>10.1f} us a step {ratio:>7.2f} x ours", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=list(SHAPES))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    arguments = parser.parse_args()
    if "GLIBC_TUNABLES" not in os.environ:
        os.execve(sys.executable, sys.orig_argv, {**os.environ, "GLIBC_TUNABLES": KEEP_MEMORY})
    torch.set_num_threads(1)
    warnings.simplefilter("ignore", FutureWarning)
    print(f"PyTorch {torch.__version__}, medians of {arguments.rounds} rounds")
    for name in arguments.shapes:
        torch.compiler.reset()
        compare(name, arguments.device, arguments.rounds)


if __name__ == "__main__":
    main()
