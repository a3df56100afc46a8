"""A model's C header, compiled for this machine and for a Cortex-M0+."""

import ctypes
import itertools
import json
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from cortex_m0 import Firmware
from numpy.typing import NDArray

STRICT = ["-pedantic", "-Wall", "-Wextra", "-Werror", "-Wdouble-promotion"]
HOST = """#include "model.h"
void predict(const model_real *inputs, model_real *outputs) { model_predict(inputs, outputs); }
#if HAS_CLASSES
int classify(const model_real *in, model_real *out) { return model_predict(in, out); }
#endif
const char *input_name(int index) { return model_input_name(index); }
const char *output_name(int index) { return model_output_name(index); }
int self_test(void) { return model_self_test(); }
int outside(const model_real *inputs) { return model_outside(inputs); }
#if HAS_LEVELS
double level(int column, const char *text) { return model_level(column, text); }
int is_text(int column) { return model_level_name(column, 0) != 0; }
#else
int is_text(int column) { return column < 0; }
#endif
#ifdef model_MISSING
void to_fixed(const float *inputs, int32_t *fixed) { model_to_fixed(inputs, fixed); }
int predict_fixed(const int32_t *in, int32_t *out) { return model_predict_fixed(in, out); }
#endif
"""
BOARD = """#include "model.h"
#ifdef model_MISSING
int run(const int32_t *inputs, int32_t *outputs) { return model_predict_fixed(inputs, outputs); }
#else
void run(const model_real *inputs, model_real *outputs) { model_predict(inputs, outputs); }
#endif
"""


class Header:
    """Exports model.h into the folder. `said` is what `export --json` printed."""

    def __init__(self, program: Path, model: Path, precision: str, folder: Path) -> None:
        self.folder = folder
        self.is_integer = precision.startswith("i")
        self._real = np.float64 if precision == "f64" else np.float32
        header = folder / "model.h"
        export = [str(program), "export", str(model), "-o", str(header), "--precision", precision]
        self.said = json.loads(subprocess.check_output([*export, "--json"]))
        (folder / "host.c").write_text(HOST)
        # A library's name cannot be loaded twice.
        library = folder / f"host{len(list(folder.glob('*.so')))}.so"
        levels = f"-DHAS_LEVELS={int('model_level_name' in header.read_text())}"
        classes = f"-DHAS_CLASSES={int('int model_predict(' in header.read_text())}"
        build = [
            "cc",
            "-std=c99",
            *STRICT,
            levels,
            classes,
            "-O1",
            "-shared",
            "-fPIC",
            "host.c",
            "-lm",
        ]
        subprocess.run([*build, "-o", str(library)], cwd=folder, check=True)
        self.host = ctypes.CDLL(str(library))
        self.input_names = self._names("input_name")
        self.output_names = self._names("output_name")

    def _names(self, function: str) -> list[str]:
        name_of = getattr(self.host, function)
        name_of.restype = ctypes.c_char_p
        names = itertools.takewhile(lambda name: name is not None, map(name_of, itertools.count()))
        return [name.decode() for name in names]

    def inputs(self, rows: Sequence[Mapping[str, str]]) -> NDArray[np.floating]:
        """From the cells of a CSV file."""

        def number(column: int, text: str) -> float:
            if not self.host.is_text(column):
                return float(text or "nan")
            self.host.level.restype = ctypes.c_double
            return float(self.host.level(column, text.encode()))

        columns = list(enumerate(self.input_names))
        return np.array([[number(c, row[name]) for c, name in columns] for row in rows], self._real)

    def predict(self, inputs: NDArray[np.floating]) -> NDArray[np.floating]:
        outputs = np.zeros((len(inputs), len(self.output_names)), self._real)
        for row, output in zip(inputs, outputs, strict=True):
            self.host.predict(row.ctypes, output.ctypes)
        return outputs

    def board_inputs(self, inputs: NDArray[np.floating]) -> NDArray[np.number]:
        """What `firmware` takes."""
        if not self.is_integer:
            return inputs
        fixed = np.zeros(inputs.shape, np.int32)
        for row, own in zip(inputs, fixed, strict=True):
            self.host.to_fixed(row.ctypes, own.ctypes)
        return fixed

    def firmware(self) -> Firmware:
        return Firmware(self.folder, BOARD, *STRICT)
