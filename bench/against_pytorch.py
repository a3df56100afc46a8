"""Times the criterion with its gradient against PyTorch, in turns, and checks that both agree.

It also measures dgemm's rate, two threads against one, and mixed precision against float32.
With --device cuda it runs both sides on the GPU. It needs NumPy and PyTorch.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"
# Keeps PyTorch's large temporaries in the heap, so that they cause no more page faults.
KEEP_MEMORY = "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=17179869184"

import numpy as np  # noqa: E402
import torch  # noqa: E402
from torch_peer import Criterion, forms  # noqa: E402

BENCH = Path(__file__).parents[1] / "build/bin/growmlp-bench"


@dataclass
class Case:
    x: torch.Tensor
    y: torch.Tensor
    w: torch.Tensor
    penalty: float
    losses: torch.Tensor
    gradients: torch.Tensor

    def useful_flops(self) -> int:
        """For one member: states, half of T, C, residual, pull and gradient, each once."""
        (width, rows), targets, units = self.x.shape, self.y.shape[0], self.w.shape[1]
        return int(rows * units * (4 * width + units + 1 + 6 * targets))

    def least_bytes(self) -> int:
        """For one member on the GPU's general path, which reads or writes its states 14 times."""
        return int(14 * 8 * self.x.shape[1] * self.w.shape[1])


def load_case(shape: str, device: str) -> Case:
    with tempfile.NamedTemporaryFile() as file:
        subprocess.run([BENCH, "--write-case", shape, device, file.name], check=True)
        values = torch.from_numpy(np.fromfile(file.name)).to(device)
    rows, inputs, units, targets, members = (int(v) for v in values[:5].tolist())
    layer = units * (1 + inputs)
    head, table, results = values.split(
        [6, rows * (1 + inputs + targets), members * (2 * layer + 1)]
    )
    x, y = table.view(rows, -1).mT.contiguous().split([1 + inputs, targets])
    w, gradients, losses = results.view(members, -1).split([layer, layer, 1], dim=1)
    w, gradients = (t.reshape(members, units, -1).contiguous() for t in (w, gradients))
    return Case(x, y, w, float(head[5]), losses.flatten(), gradients)


def seconds(run: Callable[[], object], device: str, at_least: float = 0.2) -> float:
    calls, start = 0, time.perf_counter()
    while calls == 0 or time.perf_counter() - start < at_least:
        run()
        if device == "cuda":
            torch.cuda.synchronize()
        calls += 1
    return (time.perf_counter() - start) / calls


def ours(device: str, precision: str, shape: str, threads: int) -> float:
    """Seconds a member."""
    return seconds_an_item(f"criterion/{device}/{precision}/{shape}/", threads)


def seconds_an_item(name: str, threads: int) -> float:
    command = [
        str(BENCH),
        f"--benchmark_filter={name}",
        "--benchmark_format=json",
        "--benchmark_min_time=0.2",
    ]
    environment = {**os.environ, "OMP_NUM_THREADS": str(threads)}
    output = subprocess.run(command, env=environment, capture_output=True, check=True).stdout
    return 1 / float(json.loads(output)["benchmarks"][0]["items_per_second"])


def in_float32(case: Case) -> Case:
    tensors = {name: getattr(case, name).float() for name in ("x", "y", "w", "losses", "gradients")}
    return replace(case, **tensors)


def best_peers(case: Case, device: str) -> dict[str, Callable[[], float]]:
    """For each form, a timer at its best batch size. Every form and size is checked first."""
    members = len(case.w)
    narrow = case.w.dtype == torch.float32
    # Float32 leaves a few digits after the solve.
    by_loss, by_gradient = (1e-3, 5e-2) if narrow else (1e-10, 1e-9)
    sizes = [s for s in (1, 4, 16, 64, 256, 1024) if s <= members]

    def timer(form: Criterion, size: int) -> float:
        return seconds(lambda: form(case.x, case.y, case.w[:size], case.penalty), device) / size

    peers: dict[str, Callable[[], float]] = {}
    for name, form in forms().items():
        tried = sizes[-1:] if device == "cuda" else sizes
        for size in tried:
            losses, gradients = form(case.x, case.y, case.w[:size], case.penalty)
            torch.testing.assert_close(losses, case.losses[:size], rtol=by_loss, atol=0)
            scale = float(case.gradients.abs().max())
            torch.testing.assert_close(
                gradients, case.gradients[:size], rtol=0, atol=by_gradient * scale
            )
        size = min(tried, key=partial(timer, form))
        peers[f"{name}{', float32' * narrow}, batch {size}"] = partial(timer, form, size)
    return peers


def gemm_rate(device: str, dtype: torch.dtype) -> float:
    """The better of NumPy's OpenBLAS and PyTorch's BLAS, in operations a second."""
    n = 4096 if device == "cuda" else 1500
    a = torch.rand(n, n, dtype=dtype, device=device)
    b, c = a.clone(), a.clone()
    runs: list[Callable[[], object]] = [lambda: torch.mm(a, b, out=c)]
    if device == "cpu":
        runs.append(lambda: np.matmul(a.numpy(), b.numpy(), out=c.numpy()))
    return 2 * n**3 / min(seconds(run, device) for run in runs)


def copy_rate() -> float:
    """The GPU's bytes a second, read and written."""
    source = torch.empty(1 << 27, dtype=torch.float64, device="cuda")
    target = source.clone()
    return float(2 * source.nbytes / seconds(lambda: target.copy_(source), "cuda"))


def compare(shape: str, device: str, round_count: int) -> None:
    case = load_case(shape, device)
    # It compiles only so many versions of one function, and then stays eager in silence.
    torch._dynamo.reset()
    torch._dynamo.config.recompile_limit = 64
    threads = 1 if device == "cpu" else min(8, os.cpu_count() or 1)
    timers = best_peers(case, device) | best_peers(in_float32(case), device)
    timers["ours"] = partial(ours, device, "f64", shape, threads)
    timers["ours, mixed precision"] = partial(ours, device, "mixed", shape, threads)
    timers["ours, J1 as a function"] = partial(
        seconds_an_item, f"own_j1/{device}/f64/{shape}/", threads
    )
    if device == "cpu":
        timers["ours, two threads"] = partial(ours, device, "f64", shape, 2)
    timers["the useful arithmetic at dgemm's rate"] = lambda: (
        case.useful_flops() / gemm_rate(device, torch.float64)
    )
    if device == "cuda":
        timers["the general path's traffic at a copy's rate"] = lambda: (
            case.least_bytes() / copy_rate()
        )
    rounds = [{name: timer() for name, timer in timers.items()} for _ in range(round_count)]
    print(f"{shape}: PyTorch gives our values")
    for name in timers:
        taken = float(np.median([r[name] for r in rounds]))
        ratio = float(np.median([r[name] / r["ours"] for r in rounds]))
        print(f"  {name:<46}{1e6 * taken:>12.2f} us a member {ratio:>7.2f} x ours", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("shapes", nargs="*", default=["small", "medium", "large"])
    arguments = parser.parse_args()
    if "GLIBC_TUNABLES" not in os.environ:
        os.execve(sys.executable, sys.orig_argv, {**os.environ, "GLIBC_TUNABLES": KEEP_MEMORY})
    torch.set_num_threads(1)
    warnings.simplefilter("ignore", FutureWarning)
    round_count = 7 if arguments.device == "cpu" else 2
    print(f"PyTorch {torch.__version__}, NumPy {np.__version__}, medians of {round_count} rounds")
    for shape in arguments.shapes:
        compare(shape, arguments.device, round_count)


if __name__ == "__main__":
    main()
