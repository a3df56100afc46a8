"""Fits every NAME.train.csv in a folder with default options, and scores NAME.test.csv.

Usage: real_tables.py FOLDER [OPTIONS OF FIT...]. Targets are the columns named target*.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

GROWMLP = Path(__file__).parents[1] / "build/bin/growmlp"


def report(train: Path, options: list[str]) -> str:
    name = train.name.removesuffix(".train.csv")
    with train.open() as file:
        targets = [c for c in file.readline().strip().split(",") if c.startswith("target")]
    command = [str(GROWMLP), "fit", str(train), "--test", str(train.with_name(f"{name}.test.csv"))]
    command += ["--target", ",".join(targets), "--json", "--quiet", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout is not None
        fit = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    return (
        f"| {name} | {fit['rows']} | {fit['test_error']:.4g} | {fit['parameters']} "
        f"| {fit['seconds']:.1f} | {usage.ru_maxrss / 1024:.0f} |"
    )


def main() -> None:
    print("| Table | Rows | Test error | Parameters | Seconds | MB |\n|---|---|---|---|---|---|")
    for train in sorted(Path(sys.argv[1]).glob("*.train.csv")):
        print(report(train, sys.argv[2:]), flush=True)


if __name__ == "__main__":
    main()
