"""Writes a table of 28 inputs whose noise floor is known, and which a linear model fits badly."""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

INPUTS = 28
# No model can have a lower root mean squared error on new rows.
NOISE = 0.5
BLOCK = 200_000


def draw(rows: int, random: np.random.Generator) -> NDArray[np.float32]:
    """The target is the last column. Eight of the inputs have no effect on it."""
    x = random.standard_normal((INPUTS, rows), dtype=np.float32)
    y = (
        x[0] * x[1]
        + np.sin(2 * x[2] + x[3])
        + np.tanh(x[4] + x[5]) * x[6]
        + np.hypot(x[7], x[8])
        + np.maximum(x[9], x[10] * x[11])
        + 0.2 * x[12:20].sum(axis=0)
        + NOISE * random.standard_normal(rows, dtype=np.float32)
    )
    return np.vstack([x, y]).T


def write(path: Path, rows: int, seed: int) -> Path:
    """As float32 .npy, or as CSV with six digits."""
    random = np.random.default_rng(seed)
    with path.open("wb") as file:
        if path.suffix == ".npy":
            header = {"descr": "<f4", "fortran_order": False, "shape": (rows, INPUTS + 1)}
            np.lib.format.write_array_header_1_0(file, header)
        else:
            file.write(",".join([*(f"x{i}" for i in range(INPUTS)), "y\n"]).encode())
        for first in range(0, rows, BLOCK):
            block = draw(min(BLOCK, rows - first), random)
            if path.suffix == ".npy":
                file.write(block.tobytes())
            else:
                np.savetxt(file, block, fmt="%.6g", delimiter=",")
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, help="NAME.npy or NAME.csv")
    parser.add_argument("rows", type=int)
    parser.add_argument("--seed", type=int, default=0)
    write(**vars(parser.parse_args()))
