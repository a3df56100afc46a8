import csv
import json
import math
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[1]
BIN = Path(os.environ.get("GROWMLP_BIN", ROOT / "build/bin"))
# The tests build and run exported headers as the benchmarks do.
sys.path.append(str(ROOT / "bench"))


class Shell:
    """Runs growmlp in a folder of its own."""

    root = ROOT
    bin = BIN
    tables = ROOT / "build/tables"

    def __init__(self, folder):
        self.folder = folder

    def run(self, *arguments, status=0, program="growmlp", **how):
        command = [BIN / program, *map(str, arguments)]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, **how)
        assert result.returncode == status, result.stderr
        return result

    def json(self, *arguments):
        return json.loads(self.run(*arguments, "--json").stdout)

    def csv(self, *arguments):
        return list(csv.reader(self.run(*arguments).stdout.splitlines(keepends=True)))

    def refusal(self, *arguments, **how):
        result = self.run(*arguments, status=2, **how)
        assert result.stdout == ""
        return result.stderr

    def write(self, name, rows):
        with (self.folder / name).open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(rows)
        return name

    def wave(self, name="wave.csv", rows=200, seed=0, label=None):
        """A smooth function of a and b with noise of 0.05, or a label of its value."""
        draw = random.Random(seed)
        table = [["a", "b", "y"]]
        for _ in range(rows):
            a, b = draw.uniform(-2, 2), draw.uniform(-2, 2)
            y = math.sin(2 * a) + 0.5 * b * b + draw.gauss(0, 0.05)
            table.append([1000 + 50 * a, b, label(y) if label else y])
        return self.write(name, table)

    def products(self, name, rows, seed=0):
        """Noise of 0.3 on a target that no linear model can explain, sorted by that target."""
        draw = np.random.default_rng(seed)
        x = draw.normal(size=(rows, 6))
        y = x[:, 0] * x[:, 1] + np.abs(x[:, 2] - x[:, 3]) + draw.normal(0, 0.3, rows)
        np.save(self.folder / name, np.column_stack([x, y])[np.argsort(y)].astype("float32"))
        return name


@pytest.fixture
def sh(tmp_path):
    return Shell(tmp_path)
