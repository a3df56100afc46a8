"""Tables on which a search is easily misled."""

import csv
import json
import random

import numpy as np
import pytest
from conftest import ROOT

CASES = ROOT / "tests/cases"


def save(sh, name, *columns):
    np.save(sh.folder / name, np.column_stack(columns))
    return name


def test_a_few_large_targets_do_not_hide_a_straight_law(sh):
    fit = sh.json("fit", CASES / "skewed-line.csv")
    assert (fit["hidden"], fit["estimated_error"]) == ([], pytest.approx(0.1, abs=0.1))


def test_copies_of_a_row_do_not_flatter_the_estimate(sh):
    fit = sh.json("fit", CASES / "repeated-rows.csv", "--test", CASES / "repeated-rows.test.csv")
    assert fit["test_error"] < 0.62
    assert fit["estimated_error"] > 0.45


def test_a_repeated_truth_table_is_learnt_exactly(sh):
    rows = [[a, b, "odd" if a != b else "even"] for a in (0, 1) for b in (0, 1)] * 50
    fit = sh.json("fit", sh.write("t.csv", [["a", "b", "y"], *rows]))
    assert fit["train_error"] == fit["estimated_error"] == 0


def test_a_lone_outlier_in_the_target_is_named_and_steers_nothing(sh):
    case, column = "one-bad-target", "y"
    lines = (CASES / f"{case}.csv").read_text().splitlines(keepends=True)
    (sh.folder / "without.csv").write_text("".join(lines[:18] + lines[19:]))
    quick = ["--effort", "quick", "-o"]
    assert f'line 19, column "{column}"' in sh.run("fit", CASES / f"{case}.csv", *quick, "m").stderr
    assert sh.run("fit", "without.csv", *quick, "without").stderr == ""
    assert (sh.folder / "m").read_text() == (sh.folder / "without").read_text()
    assert sh.json("score", "m", CASES / "clean.test.csv")["error"] < 0.15


def test_an_input_that_is_over_range_is_named_and_its_row_stays(sh):
    test = ["--test", CASES / "clean.test.csv", "--effort", "quick", "--json"]
    result = sh.run("fit", CASES / "one-overrange-input.csv", *test)
    assert 'line 19, column "a"' in result.stderr
    assert json.loads(result.stdout)["rows"] == 300
    assert json.loads(result.stdout)["test_error"] < 0.15


def test_labels_that_all_differ_get_no_held_out_figure(sh):
    result = sh.run("fit", CASES / "all-labels-differ.csv", "--json")
    assert "estimated_error" not in result.stdout
    assert "none can be held out" in result.stderr


def test_a_constant_comes_with_a_warning(sh):
    noise = np.random.default_rng(0).normal(size=(200, 4))
    assert "The model is a constant" in sh.run("fit", save(sh, "t.npy", noise)).stderr


def test_a_few_useful_columns_are_found_and_only_they_are_needed(sh):
    draw = np.random.default_rng(0)
    x = draw.normal(size=(2000, 40))
    y = np.sin(2 * x[:, 3]) + x[:, 11] * x[:, 20] + draw.normal(0, 0.2, len(x))
    sh.write("t.csv", [[*(f"x{i}" for i in range(40)), "y"], *np.column_stack([x, y])[:1000]])
    sh.run("fit", "t.csv", "--max-parameters", 100, "-o", "m.json")
    needed = {each["name"] for each in json.loads((sh.folder / "m.json").read_text())["inputs"]}
    assert {"x3", "x11", "x20"} <= needed
    assert len(needed) < 20
    columns = [x[1000:, int(name[1:])] for name in needed]
    few = sh.write("few.csv", [[*needed, "y"], *np.column_stack([*columns, y[1000:]])])
    assert sh.json("score", "m.json", few)["error"] < 0.4


def test_a_rare_class_is_learnt(sh):
    x = np.random.default_rng(0).normal(size=(3500, 3))
    rare = np.arange(len(x)) >= 2994
    x[rare, :2] += 4
    rows = save(sh, "t.npy", x[:3000], rare[:3000]), save(sh, "rare.npy", x[3000:], rare[3000:])
    assert sh.json("fit", rows[0], "--test", rows[1], "--effort", "quick")["test_error"] < 0.35


def test_a_small_smooth_table_gets_a_narrow_deep_network(sh):
    x = np.random.default_rng(0).uniform(-1, 1, (1080, 3))
    y = np.exp(-np.exp(x[:, 0] + x[:, 1] / 2) * (1.2 + x[:, 2]))
    train, test = save(sh, "t.npy", x[:80], y[:80]), save(sh, "u.npy", x[80:], y[80:])
    fit = sh.json("fit", train, "--test", test)
    assert fit["test_error"] < 0.005 * y.std()


@pytest.mark.parametrize("groups", [[], ["--groups", "g"]])
def test_a_row_of_weight_zero_changes_nothing(sh, groups):
    _, *rows = csv.reader((sh.folder / sh.wave(rows=120)).open())
    draw = random.Random(0)
    rows = [[a, b, i % 4, draw.choice([1, 2]), y] for i, (a, b, y) in enumerate(rows)]
    weightless = [[5, 1e6, 4 + i % 3, 0, 1e9] for i in range(200)]
    options = ["--weights", "w", "--effort", "quick", *(groups or ["--ignore", "g"]), "-o"]
    fits = [
        sh.json("fit", sh.write("t.csv", [[*"abgwy"], *table]), *options, name)
        for name, table in [("plain", rows), ("padded", weightless + rows)]
    ]
    assert (sh.folder / "plain").read_text() == (sh.folder / "padded").read_text()
    assert 0.04 < fits[1]["estimated_error"] < 0.2
    one_group = sh.write("t.csv", [[*"abgwy"], *weightless, *rows[::4]])
    assert "two groups or more" in sh.refusal("fit", one_group, "--weights", "w", "--groups", "g")
