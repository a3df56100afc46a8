"""Times a regression's exports for each row, and what Python adds to its fit, on one thread.

The table's last column is the target. growmlp must be importable, as with PYTHONPATH=build/python.
"""

import argparse
import ctypes
import json
import os
import subprocess
import tempfile
import time
import timeit
import warnings
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
import onnxruntime
from growmlp import GrowMLPRegressor
from numpy.typing import NDArray
from sklearn.neural_network import MLPRegressor

Predictor = Callable[[NDArray[Any]], Any]

GROWMLP = Path(__file__).parents[1] / "build/bin/growmlp"
ROW_BY_ROW = """#include "model.h"
void predict(const float *inputs, float *outputs, int rows) {
  for (int row = 0; row < rows; ++row) model_predict(inputs + row * model_INPUTS, outputs + row);
}
"""


def compare_fits(table: Path, x: NDArray[Any], y: NDArray[Any]) -> GrowMLPRegressor:
    """The command line's time leaves out its reading of the file."""
    ratios, shares = [], []
    for _ in range(7):
        command = [str(GROWMLP), "fit", str(table), "--task", "regress", "--json"]
        seconds = json.loads(subprocess.check_output(command))["seconds"]
        start = time.perf_counter()
        model = GrowMLPRegressor(random_state=0).fit(x, y)
        elapsed = time.perf_counter() - start
        ratios.append(elapsed / seconds)
        shares.append(1 - model.summary_["seconds"] / elapsed)
    print(f"A fit in Python takes {median(ratios):.3f} times the command line's {seconds:.2f} s.")
    print(f"{median(shares):.2%} of it is spent outside the core.")
    return model


def header(model: GrowMLPRegressor, folder: Path) -> Predictor:
    model.export(folder / "model.h")
    (folder / "rows.c").write_text(ROW_BY_ROW)
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", "rows.c", "-lm"], cwd=folder, check=True)
    library = ctypes.CDLL(str(folder / "a.out"))

    def predict(rows: NDArray[Any]) -> NDArray[Any]:
        outputs = np.empty(len(rows), np.float32)
        library.predict(rows.ctypes, outputs.ctypes, len(rows))
        return outputs

    return predict


def runtime(model: GrowMLPRegressor, folder: Path) -> Predictor:
    model.export(folder / "model.onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "model.onnx", options)
    return lambda rows: session.run(None, {"inputs": rows})[0]


def microseconds_a_row(predict: Predictor, rows: NDArray[Any]) -> float:
    timer = timeit.Timer(lambda: predict(rows))
    calls = timer.autorange()[0]
    return median(timer.repeat(5, calls)) / calls / len(rows) * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="A CSV file of numbers, with a header")
    table = parser.parse_args().table
    cells = np.loadtxt(table, delimiter=",", skiprows=1)
    model = compare_fits(table, cells[:, :-1], cells[:, -1])
    rows = cells[:, :-1].astype(np.float32, order="C")
    # Only its shape matters here, and it is spared the scaling.
    peer = MLPRegressor(hidden_layer_sizes=model.hidden_layer_sizes_, activation="tanh", max_iter=1)
    with warnings.catch_warnings(action="ignore"):
        peer.fit(rows, cells[:, -1])
    print(f"Hidden layers {model.hidden_layer_sizes_}, in microseconds a row:")
    with tempfile.TemporaryDirectory() as scratch:
        in_c = header(model, Path(scratch))
        predictors: dict[str, Predictor] = {
            "C header": in_c,
            "ONNX Runtime": runtime(model, Path(scratch)),
            "growmlp in Python": model.predict,
        }
        for predict in predictors.values():
            gaps = predict(rows).ravel() - model.predict(cells[:, :-1])
            if np.abs(gaps).max() > 1e-4 * cells[:, -1].std():
                raise SystemExit("An export differs from the model.")
        for name, predict in (predictors | {"scikit-learn": peer.predict}).items():
            batch = microseconds_a_row(predict, rows)
            # The header's own loop already goes row by row.
            alone = batch if predict is in_c else microseconds_a_row(predict, rows[:1])
            print(f"{name:<18} alone {alone:7.2f}   in a batch {batch:6.3f}")


if __name__ == "__main__":
    main()
