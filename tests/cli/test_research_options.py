import numpy as np
import pytest

IRO = ["--method", "iro", "--task", "classify"]


def spirals(sh):
    step = np.repeat(np.arange(96), 2)
    sign = np.tile([1, -1], 96)
    radius, angle = sign * 6.5 * (104 - step) / 104, step * np.pi / 16
    rows = np.c_[radius * np.sin(angle), radius * np.cos(angle), sign]
    return sh.write("spirals.csv", [["a", "b", "y"], *rows.tolist()])


# J2 and J3 reward a unit that repeats another, so they get little further than one unit does.
@pytest.mark.parametrize(("criterion", "error"), [("j2", 0.3), ("j3", 0.3), ("wilks", 0.1)])
def test_another_criterion_grows_another_network_that_still_classifies(sh, criterion, error):
    table = sh.wave(label=lambda y: "high" if y > 0.6 else "low")
    usual = sh.json("fit", table, *IRO, "--max-units", 6)
    fit = sh.json("fit", table, *IRO, "--max-units", 6, "--criterion", criterion)
    assert fit["train_error"] < error
    assert fit["history"] != usual["history"]
    assert all(0 < step["criterion"] <= 1 for step in fit["history"])
    assert "--criterion" in sh.refusal("fit", table, "--criterion", criterion)
    assert "j1" in sh.refusal("fit", table, *IRO, "--criterion", criterion, "--free-outputs")


def test_pruning_weights_keeps_the_spirals_solved_with_fewer(sh):
    options = [*IRO, "--cascade", "--lineages", 8, "--decay", 6e-4, "--patience", 64, "--prune"]
    whole = sh.json("fit", spirals(sh), *options)
    pruned = sh.json("fit", "spirals.csv", *options, "--prune-weights", "-o", "m.json")
    assert pruned["hidden"] == whole["hidden"]
    assert pruned["parameters"] < 0.95 * whole["parameters"]
    assert sh.json("score", "m.json", "spirals.csv")["error"] == 0


def test_small_weights_on_unscaled_inputs_solve_the_sines_with_three_units(sh):
    x, sign = np.repeat(np.linspace(-7.85, 7.85, 100), 2), np.tile([1, -1], 100)
    sh.write("t.csv", [["a", "b", "y"], *np.c_[x, np.sin(x) + sign / 2, sign].tolist()])
    options = [*IRO, "--initial-range", 0.5, "--max-units", 3, "--seed"]
    assert sum(sh.json("fit", "t.csv", *options, s)["train_error"] == 0 for s in range(20)) > 10


@pytest.mark.parametrize("activation", ["sine", "gelu"])
@pytest.mark.parametrize("method", ["--method iro --max-units 8", "--effort quick"])
def test_sine_and_gelu_units_reach_the_noise(sh, activation, method):
    sh.wave(rows=400), sh.wave("test.csv", seed=1)
    options = [*method.split(), "--activation", activation, "--test", "test.csv", "-o", "m.json"]
    assert sh.json("fit", "wave.csv", *options)["test_error"] < 0.08
    assert activation in sh.run("show", "m.json").stdout
