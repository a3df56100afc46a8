"""Runs the programs in examples/."""

import subprocess
import sys

from conftest import ROOT

EXAMPLES = ROOT / "examples"


def test_a_growth_rule_of_ones_own(sh):
    sh.run(sh.wave(), "m.json", program="growmlp-own-growth")
    assert sh.json("score", "m.json", "wave.csv")["error"] < 0.08


def test_a_fit_in_cpp_and_its_export_in_c(sh):
    tables = [sh.tables / f"iris.{part}.csv" for part in ("train", "test")]
    assert float(sh.run(*tables, "model.h", program="growmlp-fit-table").stdout.split()[-1]) < 0.1
    strict = ["-std=c99", "-Wall", "-Wextra", "-Werror"]
    command = ["cc", *strict, "-I.", EXAMPLES / "classify.c", "-lm"]
    subprocess.run(command, cwd=sh.folder, check=True)
    assert sh.run(5.1, 3.5, 1.4, 0.2, program=sh.folder / "a.out").stdout.startswith("setosa ")


def test_the_pipeline():
    said = subprocess.check_output([sys.executable, EXAMPLES / "pipeline.py"], text=True)
    assert float(said.split()[1]) > 0.95
