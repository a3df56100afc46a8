"""Writes the noise-free F1 to F3 of docs/methods.md into a folder, as training and test tables."""

import sys
from pathlib import Path

import numpy as np


def write_functions(folder: Path) -> None:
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


if __name__ == "__main__":
    write_functions(Path(sys.argv[1]))
