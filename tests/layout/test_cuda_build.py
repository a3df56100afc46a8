"""What nvcc makes of the kernels, and what the build does with an nvcc that is too old."""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
KEPT = Path(os.environ.get("GROWMLP_BIN", ROOT / "build/bin")).parent / "cuda/kept"
DISASSEMBLER = Path(sysconfig.get_path("purelib")) / "nvidia/cu13/bin/nvdisasm"
# A multiprocessor has 65,536 registers. These leave three blocks of training resident, and two in
# float64 or of the others.
REGISTERS = {
    "pass": {"pass_tilesIf": 168, "pass_tilesId": 255},
    "optimiser": {"optimise_tilesIf": 168, "optimise_tilesId": 255},
    "bases": {"turn_bases": 128},
    "batches": {"count_rows": 128, "place_rows": 128},
    "fused": {"evaluate_in_block": 128},
    "searches": {"search_in_block": 128},
}
REPORT = re.compile(
    r"entry function '(\w+)'.*?(\d+) bytes spill stores, (\d+) bytes spill loads.*?Used (\d+) reg",
    re.DOTALL,
)


def innermost_loops(code):
    """The opcodes from each label to a branch back to it, where no other label lies between."""
    for label, block in re.findall(r"^(\.L_x_\d+):\n(.*?)(?=^\.L_x_|\Z)", code, re.S | re.M):
        body, found, _ = block.partition(f"`({label})")
        if found:
            # Where float64 is slow, the assembler pads its waits with NOP.
            yield [op for op in re.findall(r"\*/\s+(?:@\S+ )?(\w+)", body) if op != "NOP"]


def check_products(cubin, loops_in_each):
    listing = subprocess.run(
        [DISASSEMBLER, "-c", cubin], capture_output=True, text=True, check=True
    ).stdout
    kernels = [part for part in listing.split("\n.text.")[1:] if "_tilesI" in part.split(":")[0]]
    assert len(kernels) == 2
    for code in kernels:
        assert not re.search(r"\s(LD|ST)[. ]", code), "a generic load or store"
        # A product's loop has at least 4 x 4 sums of four terms.
        shares = [
            count / len(loop)
            for loop in innermost_loops(code)
            if "LDS" in loop and (count := loop.count("FFMA") + loop.count("DFMA")) >= 64
        ]
        assert len(shares) >= loops_in_each
        assert min(shares) >= 0.75


@pytest.mark.parametrize("architecture", ["sm_80", "sm_90", "sm_120"])
@pytest.mark.parametrize("source", REGISTERS)
def test_machine_code_keeps_its_budgets(source, architecture, tmp_path):
    kept = [path for end in (".ptx", ".compute_75.ptx") if (path := KEPT / (source + end)).exists()]
    if not kept or not shutil.which("ptxas"):
        pytest.skip("there is no PTX for sm_75")
    ptx = max(kept, key=lambda path: path.stat().st_mtime)
    cubin = tmp_path / "code.cubin"
    command = ["ptxas", "-v", f"-arch={architecture}", ptx, "-o", cubin]
    kernels = REPORT.findall(
        subprocess.run(command, capture_output=True, text=True, check=True).stderr
    )
    assert {(stores, loads) for _, stores, loads, _ in kernels} == {("0", "0")}
    for kernel, most in REGISTERS[source].items():
        assert max(int(used) for name, _, _, used in kernels if kernel in name) <= most
    if source in ("pass", "optimiser"):
        # A pass multiplies forward and back.
        check_products(cubin, 2 if source == "pass" else 1)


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
