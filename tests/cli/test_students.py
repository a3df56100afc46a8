"""Fits that end in a network distilled from the race's winners."""

import json

import numpy as np
import pytest

QUICK = ["--effort", "quick"]


@pytest.fixture
def steps(sh):
    """Thresholds, a spike and a category, with noise of 0.2: a table for trees."""
    for name, rows, seed in [("t.csv", 1500, 0), ("test.csv", 3000, 1)]:
        draw = np.random.default_rng(seed)
        x, kind = draw.uniform(0, 1, (rows, 4)), draw.integers(3, size=rows)
        y = np.floor(7 * x[:, 0]) % 2 + (abs(x[:, 1] - 0.4) < 0.05) * kind + x[:, 2]
        y += draw.normal(0, 0.2, rows)
        table = [[*row, "pqr"[k], target] for row, k, target in zip(x, kind, y, strict=True)]
        sh.write(name, [[*"abcdk", "y"], *table])
    return ["fit", "t.csv", "--test", "test.csv"]


def test_curves_meet_thresholds_and_the_estimate_is_honest(sh, steps):
    fit = sh.json(*steps, "-o", "m.json")
    assert fit["test_error"] < 0.25
    assert (
        fit["teacher_error"] <= fit["estimated_error"] == pytest.approx(fit["test_error"], rel=0.15)
    )
    assert sh.json("score", "m.json", "test.csv")["error"] == fit["test_error"]
    curve = json.loads((sh.folder / "m.json").read_text())["curve"]
    smaller = [point for point in curve if point["parameters"] < fit["parameters"]][-1]
    sh.run("shrink", "m.json", "--max-parameters", smaller["parameters"], "-o", "s.json")
    assert sh.json("score", "s.json", "test.csv")["error"] == pytest.approx(
        smaller["error"], rel=0.2
    )


def test_a_budget_is_kept_and_spent(sh, steps):
    fit = sh.json(*steps, *QUICK, "--max-parameters", 75)
    assert 60 < fit["parameters"] <= 75
    assert fit["test_error"] < 0.3


def test_a_limit_on_units_holds_for_all_layers(sh, steps):
    fit = sh.json(*steps, *QUICK, "--max-units", 11)
    assert sum(fit["hidden"]) <= 11
    assert fit["test_error"] < 0.3


def test_one_unit_with_curves_beats_the_constant_that_growth_finds(sh):
    fit = sh.json("fit", sh.wave(label=round), "--task", "regress", "--max-units", 1)
    assert sum(fit["hidden"]) <= 1
    assert fit["estimated_error"] < fit["linear_error"] / 2


def test_a_table_with_no_names_may_hold_the_columns_that_were_pruned(sh):
    x = np.random.default_rng(0).normal(size=(600, 12))
    table = np.column_stack([x, np.abs(x[:, 5])])
    for name, columns in [("t.npy", table), ("used.npy", table[:, 2:]), ("inputs.npy", x[:, 2:])]:
        np.save(sh.folder / name, columns)
    sh.run("fit", "t.npy", *QUICK, "--ignore", "0,1", "--max-parameters", 11, "-o", "m.json")
    assert len(json.loads((sh.folder / "m.json").read_text())["inputs"]) < 10
    predicted = [sh.csv("predict", "m.json", name) for name in ("t.npy", "used.npy", "inputs.npy")]
    assert predicted[0] == predicted[1] == predicted[2]
    assert sh.json("score", "m.json", "used.npy")["error"] < 0.1


def test_a_named_error_gives_the_smallest_network_that_has_it(sh, steps):
    fit = sh.json(*steps, *QUICK, "--max-error", 0.4, "-o", "m.json")
    curve = json.loads((sh.folder / "m.json").read_text())["curve"]
    assert fit["parameters"] == min(point["parameters"] for point in curve if point["error"] <= 0.4)
    assert (fit["stop_reason"], fit["parameters"] < 130) == ("goal_reached", True)
    assert fit["test_error"] < 0.45
    assert (
        "No network reached --max-error 0.01" in sh.run(*steps, *QUICK, "--max-error", 0.01).stderr
    )


def test_every_unit_has_the_activation_that_was_asked_for(sh, steps):
    assert sh.json(*steps, *QUICK, "--activation", "relu", "-o", "m.json")["test_error"] < 0.3
    text = (sh.folder / "m.json").read_text()
    assert ('"relu"' in text, "tanh" in text, "smooth-relu" in text) == (True, False, False)
    assert "cannot be radial" in sh.refusal(*steps, "--activation", "radial")


def test_the_seed_alone_decides_a_student(sh, steps):
    for threads in (1, 3):
        sh.run(*steps, *QUICK, "--threads", threads, "-o", threads)
    assert (sh.folder / "1").read_text() == (sh.folder / "3").read_text()
    assert "knots" in (sh.folder / "1").read_text()


def test_float64_and_thorough_fits_work_too(sh, steps):
    assert sh.json(*steps, *QUICK, "--precision", "f64")["test_error"] < 0.3
    assert (
        sh.json("fit", sh.wave(rows=60, label=lambda y: y > 0.5), "--effort", "thorough")[
            "train_error"
        ]
        < 0.1
    )
