"""Compares the default fit with scikit-learn's MLP and LightGBM, each on one thread.

It takes every NAME.train.csv and NAME.test.csv in a folder. Targets are the columns named target*,
and are classes if growmlp takes them so. Every figure is its own median over the seeds.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import geometric_mean, median
from typing import NamedTuple

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
from sklearn.preprocessing import StandardScaler
from table_peers import PEERS, Array, Fitted, Task

GROWMLP = Path(__file__).parents[1] / "build/bin/growmlp"


class Result(NamedTuple):
    error: float
    parameters: float
    seconds: float
    megabytes: float = 0

    def __str__(self) -> str:
        return f"{self.error:.4g} / {self.parameters:,.0f} / {self.seconds:.1f}"


def test_file(train: Path) -> Path:
    return train.with_name(train.name.replace(".train.", ".test."))


def target_names(train: Path) -> list[str]:
    with train.open() as file:
        return [name for name in file.readline().strip().split(",") if name.startswith("target")]


def run_ours(train: Path, seed: int) -> tuple[Result, bool]:
    """Reading the files is in our time, and not in the peers'."""
    command = ["time", "--format=%U %S %M", GROWMLP, "fit", train, "--test", test_file(train)]
    command += ["--target", ",".join(target_names(train)), "--seed", str(seed), "--json"]
    run = subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, check=True
    )
    fit = json.loads(run.stdout)
    user, system, kilobytes = map(float, run.stderr.split()[-3:])
    result = Result(fit["test_error"], fit["parameters"], user + system, kilobytes / 1024)
    return result, fit["task"] == "classify"


def read(path: Path, targets: int) -> tuple[Array, Array]:
    cells = np.loadtxt(path, dtype=str, delimiter=",", skiprows=1)
    return cells[:, :-targets].astype(float), cells[:, -targets:]


def run_peer(peer: Callable[[Task], Fitted], train: Path, classifies: bool, seed: int) -> Result:
    (x, y), (test_x, test_y) = (
        read(f, len(target_names(train))) for f in (train, test_file(train))
    )
    inputs, targets = StandardScaler().fit(x), StandardScaler()
    coded = y if classifies else targets.fit_transform(y.astype(float))
    start = time.process_time()
    fitted = peer(Task(inputs.transform(x), coded.squeeze(), classifies, seed))
    seconds = time.process_time() - start
    guess = fitted.predict(inputs.transform(test_x)).reshape(test_y.shape)
    if classifies:
        error = np.mean(guess != test_y)
    else:
        error = np.sqrt(np.mean((targets.inverse_transform(guess) - test_y.astype(float)) ** 2))
    return Result(float(error), fitted.parameters(), seconds)


def compare(train: Path, seeds: int) -> dict[str, Result]:
    warnings.simplefilter("ignore")  # The peers warn of their iteration limits.
    runs: dict[str, list[Result]] = {name: [] for name in ["growmlp", *PEERS]}
    for seed in range(seeds):
        ours, classifies = run_ours(train, seed)
        runs["growmlp"].append(ours)
        for name, peer in PEERS.items():
            runs[name].append(run_peer(peer, train, classifies, seed))
    return {name: Result(*map(median, zip(*own, strict=True))) for name, own in runs.items()}


def write_functions(folder: Path) -> None:
    """The noise-free F1 to F3 of docs/methods.md."""
    random, pi = np.random.default_rng(0), np.pi
    for part, counts in [("train", (100, 500, 2000)), ("test", (1000, 2000, 2000))]:
        t = np.linspace(-1, 1, counts[0])
        u, v = random.uniform(-1, 1, (2, counts[1]))
        x, y, z = random.uniform(-1, 1, (3, counts[2]))
        tables = {
            "F1": ("t,target", [t, 0.8 * np.sin(2 * pi * t) * np.exp(-t * t)]),
            "F2": (
                "u,v,target_1,target_2",
                [u, v, 0.8 * np.sin(pi * u) * np.cos(pi * v / 2), 0.8 * u * v],
            ),
            "F3": ("x,y,z,target", [x, y, z, 0.4 * np.sin(pi * x * y) + 0.4 * np.cos(pi * z)]),
        }
        for name, (header, columns) in tables.items():
            path = folder / f"{name}.{part}.csv"
            np.savetxt(path, np.transpose(columns), delimiter=",", header=header, comments="")


def report(folder: Path, seeds: int, jobs: int) -> None:
    tables = sorted(folder.glob("*.train.csv"))
    print("Test error / parameters / CPU seconds. Ratios are ours to the MLP with the lower error,")
    print("and for time to the tuned MLP's search.\n")
    print(f"| Table | growmlp | {' | '.join(PEERS)} | Ratios |\n{'|---' * 6}|")
    ratios, megabytes = [], 0.0
    with ProcessPoolExecutor(jobs) as pool:
        for train, results in zip(
            tables, pool.map(compare, tables, [seeds] * len(tables)), strict=True
        ):
            ours, tuned = results["growmlp"], results["tuned MLP"]
            peer = min(results["default MLP"], tuned)
            own = ours.error / peer.error, ours.parameters / peer.parameters
            ratios.append((*own, ours.seconds / tuned.seconds))
            megabytes = max(megabytes, ours.megabytes)
            cells = [
                train.name.split(".")[0],
                *map(str, results.values()),
                " / ".join(f"{r:.2g}" if r < 0.1 else f"{r:.2f}" for r in ratios[-1]),
            ]
            print(f"| {' | '.join(cells)} |", flush=True)
    error, size, seconds = map(geometric_mean, zip(*ratios, strict=True))
    print(f"\nGeometric means: error {error:.3g}, parameters {size:.3g}, time {seconds:.3g}.")
    print(f"Median error ratio {median(r[0] for r in ratios):.3g}. Most memory {megabytes:.0f} MB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="default: three noise-free functions")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=1, help="tables at a time")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.folder is None:
            write_functions(Path(scratch))
        report(arguments.folder or Path(scratch), arguments.seeds, arguments.jobs)


if __name__ == "__main__":
    main()
