import json
import os
import subprocess

import pytest
from conftest import BIN

pytestmark = pytest.mark.skipif(not (BIN / "growmlp-mpi").exists(), reason="built without MPI")
FIT = [BIN / "growmlp-mpi", "fit"]


def mpirun(sh, *arguments, status=0):
    command = ["mpirun", "--quiet", "--oversubscribe", *map(str, arguments)]
    root = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
    sharing = {"OMPI_MCA_mpi_yield_when_idle": "1"}
    how = {"cwd": sh.folder, "env": os.environ | root | sharing, "timeout": 300}
    result = subprocess.run(command, capture_output=True, text=True, **how)
    assert result.returncode == status, result.stdout + result.stderr
    return result


@pytest.mark.parametrize("ranks", [1, 2, 5])
def test_criteria_gradients_and_trainings_are_the_same(sh, ranks):
    output = mpirun(sh, "-n", ranks, BIN / "growmlp-mpi-tests", "--gtest_color=no").stdout
    assert output.count("[  PASSED  ] 6 tests") == ranks


@pytest.mark.parametrize("ranks", [2, 4])
def test_the_fit_is_as_good(sh, ranks):
    fit = ["-n", ranks, *FIT, sh.products("t.npy", 30_001), "-o", "m.json", "--json"]
    fit += ["--effort", "quick", "--memory", "3M"]
    report = json.loads(mpirun(sh, *fit).stdout)
    assert sh.json("score", "m.json", sh.products("test.npy", 5000, seed=1))["error"] < 0.315
    assert sh.json("score", "m.json", "t.npy")["error"] == pytest.approx(report["train_error"])


@pytest.mark.parametrize("method", ["auto", "iro", "di", "backprop"])
def test_every_method_runs_on_shared_rows(sh, method):
    table = sh.wave(rows=301, label=lambda y: "up" if y > 0.5 else "down")
    options = [table, "--method", method, "--max-units", 7][: 3 if method == "backprop" else 5]
    shared = json.loads(mpirun(sh, "-n", 2, *FIT, *options, "--json").stdout)["train_error"]
    assert shared == pytest.approx(sh.json("fit", *options)["train_error"], abs=0.04)


def test_a_criterion_given_as_a_function_trains_the_same_units_on_shared_rows(sh):
    options = [sh.wave(rows=301), "--method", "iro", "--criterion", "wilks", "--max-units", 3]
    options += ["--evaluations", 10]
    shared = json.loads(mpirun(sh, "-n", 2, *FIT, *options, "--json").stdout)["train_error"]
    assert shared == pytest.approx(sh.json("fit", *options)["train_error"], rel=1e-6)


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ("absent.csv", "absent.csv", "growmlp: absent.csv: cannot read"),
        ("wave.csv", "absent.csv", "growmlp: rank 1: absent.csv: cannot read"),
        ("wave.csv -o no/m.json", "wave.csv", "growmlp: no/m.json: cannot write"),
        ("wave.csv", "other.csv", "do not all see the same table"),
    ],
)
def test_an_error_ends_every_rank_with_one_message(sh, first, second, message):
    sh.wave()
    sh.wave("other.csv", seed=1)
    result = mpirun(sh, "-n", 1, *FIT, *first.split(), ":", "-n", 2, *FIT, second, status=2)
    assert message in result.stderr
    assert result.stderr.count("growmlp:") == 1
