"""Measures the default fit on generated tables of up to ten million rows."""

import argparse
import itertools
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from large_tables import INPUTS, NOISE, write

MILLION = 1_000_000


@dataclass
class Run:
    seconds: float
    megabytes: float
    output: str

    def __str__(self) -> str:
        fit = json.loads(self.output)
        return (
            f"{self.seconds:6.1f} s  RMSE {fit['test_error']:.4f}  "
            f"{fit['parameters']:>6} parameters  {self.megabytes:4.0f} MB"
        )


def unmapped_megabytes(process: int) -> float:
    for line in Path(f"/proc/{process}/status").read_text().splitlines():
        if line.startswith("RssAnon:"):
            return int(line.split()[1]) * 1024 / MILLION
    return 0


def run(*command: object) -> Run:
    start, peak = time.perf_counter(), 0.0
    with subprocess.Popen([*map(str, command)], stdout=subprocess.PIPE, text=True) as process:
        while process.poll() is None:
            peak = max(peak, unmapped_megabytes(process.pid))
            time.sleep(0.02)
        output = process.communicate()[0]
    if process.returncode != 0:
        raise SystemExit(f"{command[0]} failed")
    return Run(time.perf_counter() - start, peak, output)


class Lab:
    def __init__(self, programs: Path, folder: Path) -> None:
        self.programs = programs
        self.folder = folder
        self.test = write(folder / "test.npy", 200_000, seed=1)

    def table(self, rows: int, suffix: str = "npy") -> Path:
        path = self.folder / f"{rows}.{suffix}"
        return path if path.exists() else write(path, rows, seed=0)

    def fit(self, rows: int, *options: object, ranks: int = 0) -> Run:
        program: list[object] = [self.programs / "growmlp"]
        if ranks:
            program = ["mpirun", "--oversubscribe", "-n", ranks, self.programs / "growmlp-mpi"]
        return run(*program, "fit", self.table(rows), "--test", self.test, "--json", *options)


def scaling(lab: Lab) -> None:
    runs = {rows: lab.fit(rows) for rows in (MILLION // 10, MILLION, 10 * MILLION)}
    for rows, result in runs.items():
        print(f"{rows:>10} rows  {result}")
    ratios = [f"{b.seconds / a.seconds:.1f}" for a, b in itertools.pairwise(runs.values())]
    print(f"ten times the rows cost {' and '.join(ratios)} times the time")


def budget(lab: Lab) -> None:
    quarter = lab.table(10 * MILLION).stat().st_size // 4 // MILLION
    print(f"--memory {quarter}M  {lab.fit(10 * MILLION, '--memory', f'{quarter}M')}")


def ranks(lab: Lab) -> None:
    rounds = [[lab.fit(10 * MILLION, "--threads", 1, ranks=n) for n in (1, 2)] for _ in range(3)]
    runs = sorted(rounds, key=lambda pair: pair[0].seconds / pair[1].seconds)[1]
    for count, result in enumerate(runs, 1):
        error = json.loads(result.output)["test_error"]
        print(f"{count} rank(s)  {result.seconds:.1f} s  RMSE {error:.4f}")
    print(f"2 ranks are {runs[0].seconds / runs[1].seconds:.2f} times as fast, in the median")


def reading(lab: Lab) -> None:
    """The fit is refused for its target, once all the file has been read."""
    path = lab.table(MILLION // 2, "csv")
    command = [str(lab.programs / "growmlp"), "fit", str(path), "--target", "absent"]
    times = []
    for _ in range(5):
        start = time.perf_counter()
        refusal = subprocess.run(command, capture_output=True, text=True, check=False).stderr
        times.append(time.perf_counter() - start)
        if 'no column "absent"' not in refusal:
            raise SystemExit(refusal)
    start = time.perf_counter()
    np.loadtxt(path, delimiter=",", skiprows=1)
    peer, own = time.perf_counter() - start, float(np.median(times))
    print(f"{path.stat().st_size / MILLION / own:.0f} MB/s, {peer / own:.1f} times numpy.loadtxt")


def pytorch(lab: Lab) -> None:
    """Its time is one training with the best settings, and leaves out their search."""
    from torch_peer import Recipe, train_mlp

    rows, test = np.load(lab.table(MILLION)), np.load(lab.test)
    grid = itertools.product([(128, 128), (64, 64, 64)], ["ReLU", "GELU"], [3e-3, 1e-2])
    cut = len(rows) * 9 // 10
    best = min((Recipe(*r) for r in grid), key=lambda r: train_mlp(r, rows[:cut], rows[cut:], 2)[1])
    runs: dict[str, list[tuple[float, float]]] = {"growmlp": [], "5 epochs": [], "15 epochs": []}
    for seed in range(3):
        own = lab.fit(MILLION, "--seed", seed)
        runs["growmlp"].append((own.seconds, json.loads(own.output)["test_error"]))
        for epochs in (5, 15):
            runs[f"{epochs} epochs"].append(train_mlp(best, rows, test, epochs, seed))
    medians = {name: np.median(results, axis=0) for name, results in runs.items()}
    print(f"{best}, medians of three seeds")
    for name, (seconds, error) in medians.items():
        ratio = seconds / medians["growmlp"][0]
        print(f"{name:<10} {seconds:6.1f} s  RMSE {error:.4f}  {ratio:.1f}x")


def main() -> None:
    parts: list[Callable[[Lab], None]] = [scaling, budget, pytorch, ranks, reading]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[part.__name__ for part in parts])
    parser.add_argument("--programs", type=Path, default=Path(__file__).parents[1] / "build/bin")
    parser.add_argument("--folder", type=Path, help="Keep the tables here. They take 1.5 GB")
    arguments = parser.parse_args()
    print(f"{INPUTS} inputs, noise floor {NOISE}, {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        lab = Lab(arguments.programs, arguments.folder or Path(scratch))
        for part in parts:
            if arguments.only is None or part.__name__ in arguments.only:
                part(lab)


if __name__ == "__main__":
    main()
