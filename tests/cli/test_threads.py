import os
import re
import subprocess

import pytest
from conftest import BIN


def test_omp_num_threads_sets_the_default(sh):
    assert "5 threads" in sh.run("devices", env=os.environ | {"OMP_NUM_THREADS": "5"}).stdout


def test_the_kernels_can_be_held_to_an_instruction_set(sh):
    def holding(name):
        return os.environ | {"GROWMLP_CPU_KERNELS": name}

    assert re.search(r"^cpu +baseline", sh.run("devices", env=holding("baseline")).stdout, re.M)
    assert "this processor has baseline" in sh.refusal("fit", sh.wave(), env=holding("sse9"))


@pytest.mark.skipif(not (BIN / "growmlp-mpi").exists(), reason="built without MPI")
@pytest.mark.parametrize(
    ("binding", "options", "warns"),
    [("hwthread", [], True), ("none", [], False), ("hwthread", ["--threads", "1"], False)],
)
def test_a_rank_says_when_it_is_bound_to_too_few_cores(sh, binding, options, warns):
    if re.search(r"^cpu .*, 1 thread$", sh.run("devices").stdout, re.MULTILINE):
        pytest.skip("one core")
    fit = [BIN / "growmlp-mpi", "fit", sh.wave(), "--method", "iro", "--max-units", "2", *options]
    command = ["mpirun", "--allow-run-as-root", "-n", "1", "--bind-to", binding, *fit]
    result = subprocess.run(command, cwd=sh.folder, capture_output=True, text=True, check=True)
    assert ("bound this rank to 1 core," in result.stderr) == warns
    assert ("--bind-to none" in result.stderr) == warns
