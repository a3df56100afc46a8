"""Feeds a header of windows sample by sample, on this machine and on a Cortex-M0+."""

import ctypes
import json
import subprocess
from pathlib import Path

import numpy as np
from cortex_m0 import Firmware
from exported_header import STRICT
from numpy.typing import NDArray

# The inputs are a count and then the samples. Each window writes its class, flag and outputs.
SOURCE = """#include "model.h"
int run(const int32_t *inputs, int32_t *outputs) {
  static model_stream stream;
  const int32_t *sample = inputs + 1;
  int windows = 0;
  model_stream_reset(&stream);
  for (int32_t left = inputs[0]; left > 0; --left, sample += model_INPUTS) {
    if ((outputs[0] = model_push(&stream, sample, outputs + 2)) < 0) continue;
    outputs[1] = FLAG;
    outputs += 2 + model_OUTPUTS;
    ++windows;
  }
  return windows;
}
"""
FLAGGING = SOURCE.replace("FLAG", "model_outside(&stream)")


class StreamedHeader:
    """Exports model.h into the folder, in integers. `said` is what `export --json` printed."""

    def __init__(self, program: Path, model: Path, folder: Path, *options: str) -> None:
        self.folder = folder
        export = [str(program), "export", str(model), "-o", str(folder / "model.h"), *options]
        self.said = json.loads(subprocess.check_output([*export, "--precision", "i16", "--json"]))
        saved = json.loads(model.read_text())
        self._width = 2 + len(saved["classes"] or saved["targets"])
        self._shifts = np.array([each["input_shift"] for each in saved["windows"]["channels"]])
        (folder / "host.c").write_text(FLAGGING)
        # A library's name cannot be loaded twice.
        library = folder / f"host{len(list(folder.glob('*.so')))}.so"
        checks = ["-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"]
        build = ["cc", "-std=c99", *STRICT, *checks, "-O1", "-shared", "-fPIC", "host.c"]
        subprocess.run([*build, "-o", str(library)], cwd=folder, check=True)
        self._host = ctypes.CDLL(str(library))

    def inputs(self, samples: NDArray[np.floating]) -> NDArray[np.int32]:
        """What `run` takes for one recording, of samples x channels."""
        fixed = np.clip(np.rint(np.ldexp(samples, self._shifts)), 1 - 2**31, 2**31 - 1)
        return np.append(len(samples), fixed).astype(np.int32)

    def on_host(self, inputs: NDArray[np.int32]) -> NDArray[np.int32]:
        """A row for each window."""
        outputs = np.zeros((inputs[0] + 1, self._width), np.int32)
        return outputs[: self._host.run(inputs.ctypes, outputs.ctypes)]

    def firmware(self, *, flags: bool) -> Firmware:
        return Firmware(self.folder, FLAGGING if flags else SOURCE.replace("FLAG", "0"), *STRICT)

    def on_board(self, firmware: Firmware, inputs: NDArray[np.int32]) -> NDArray[np.int32]:
        windows, outputs = firmware.run(inputs.tobytes(), 4 * self._width * int(inputs[0] + 1))
        return np.frombuffer(outputs, np.int32).reshape(-1, self._width)[:windows]
