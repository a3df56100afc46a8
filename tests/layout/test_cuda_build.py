"""What nvcc makes of the fused kernels, and what the build does with an nvcc that is too old."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
KEPT = Path(os.environ.get("GROWMLP_BIN", ROOT / "build/bin")).parent / "cuda/kept"
# A multiprocessor has 65,536 registers. These leave two blocks of each kernel resident, but for the
# float64 trainer, which has one.
REGISTERS = {
    "stages": {"train_in_blockIf": 102, "train_in_blockId": 204},
    "batches": {"draw_in_block": 128},
    "fused": {"evaluate_in_block": 128},
    "searches": {"search_in_block": 128},
}
REPORT = re.compile(
    r"entry function '(\w+)'.*?(\d+) bytes spill stores, (\d+) bytes spill loads.*?Used (\d+) reg",
    re.DOTALL,
)


@pytest.mark.parametrize("architecture", ["sm_75", "sm_90"])
@pytest.mark.parametrize("source", REGISTERS)
def test_fused_kernels_keep_their_registers_and_do_not_spill(source, architecture):
    kept = [path for end in (".ptx", ".compute_75.ptx") if (path := KEPT / (source + end)).exists()]
    if not kept or not shutil.which("ptxas"):
        pytest.skip("there is no PTX for sm_75")
    ptx = max(kept, key=lambda path: path.stat().st_mtime)
    command = ["ptxas", "-v", f"-arch={architecture}", ptx, "-o", os.devnull]
    kernels = REPORT.findall(
        subprocess.run(command, capture_output=True, text=True, check=True).stderr
    )
    assert {(stores, loads) for _, stores, loads, _ in kernels} == {("0", "0")}
    for kernel, most in REGISTERS[source].items():
        assert max(int(used) for name, _, _, used in kernels if kernel in name) <= most


@pytest.mark.parametrize("choice", ["AUTO", "ON"])
def test_an_old_nvcc_is_left_out_with_a_message(tmp_path, choice):
    nvcc = tmp_path / "nvcc"
    nvcc.write_text("#!/bin/sh\necho 'Cuda compilation tools, release 11.8, V11.8.89'\n")
    nvcc.chmod(0o755)
    options = [f"-DGROWMLP_{part}=OFF" for part in ("MPI", "TESTS", "BENCHMARKS")]
    command = ["cmake", "-S", ROOT, "-B", tmp_path / "build", f"-DGROWMLP_CUDA={choice}", *options]
    environment = {**os.environ, "CUDACXX": str(nvcc)}
    result = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    assert (result.returncode == 0) == (choice == "AUTO")
    assert "is version 11.8, and C++20 needs 12" in " ".join(
        (result.stdout + result.stderr).split()
    )
