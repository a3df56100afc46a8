"""Runs the programs in examples/, and the copies of them that were frozen at a release."""

import hashlib
import subprocess
import sys

import pytest
from conftest import ROOT

RELEASED = ROOT / "tests/released/0.1.0"
# The folder of the sources, and the names of its two C++ programs.
VERSIONS = {
    "today": (ROOT / "examples", "growmlp-own-growth", "growmlp-fit-table"),
    "released": (RELEASED, "released-own_growth", "released-fit_table"),
}
PIPELINES = {(folder / "pipeline.py").read_text(): name for name, (folder, *_) in VERSIONS.items()}


def test_the_released_programs_are_unchanged():
    names = ["classify.c", "fit_table.cpp", "own_growth.cpp", "pipeline.py"]
    digest = hashlib.sha256(b"".join((RELEASED / name).read_bytes() for name in names))
    assert digest.hexdigest() == "cc52b035d98f15b41c275141870b7684a0571782f4090f2b28c8ac0722ab2153"


@pytest.mark.parametrize("version", VERSIONS)
def test_a_growth_rule_of_ones_own(sh, version):
    _, own_growth, _ = VERSIONS[version]
    sh.run(sh.wave(), "m.json", program=own_growth)
    assert sh.json("score", "m.json", "wave.csv")["error"] < 0.08


@pytest.mark.parametrize("version", VERSIONS)
def test_a_fit_in_cpp_and_its_export_in_c(sh, version):
    folder, _, fit_table = VERSIONS[version]
    tables = [sh.tables / f"iris.{part}.csv" for part in ("train", "test")]
    assert float(sh.run(*tables, "model.h", program=fit_table).stdout.split()[-1]) < 0.1
    strict = ["-std=c99", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(["cc", *strict, "-I.", folder / "classify.c", "-lm"], cwd=sh.folder, check=True)
    assert sh.run(5.1, 3.5, 1.4, 0.2, program=sh.folder / "a.out").stdout.startswith("setosa ")


# It is slow, so two copies with the same text run once.
@pytest.mark.parametrize("version", PIPELINES.values())
def test_the_pipeline(version):
    said = subprocess.check_output(
        [sys.executable, VERSIONS[version][0] / "pipeline.py"], text=True
    )
    assert float(said.split()[1]) > 0.95
