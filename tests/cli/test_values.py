"""What cells mean: categories, missing values, and numbers that are hard to compute with."""

import json

import numpy as np
import pytest

EFFECTS = {"clay": 0, "sand": 5, "ash": -3}


def rocks(sh):
    """y is x plus its rock's effect. A missing x stands for 10, and a missing rock adds 20."""
    marks = ["", "NA", "NaN", "?", "n/a", "null", "#N/A"]
    rows = [["id", "day", "x", "rock", "y"]]
    for i in range(210):
        x, rock = (i % 11) / 2, list(EFFECTS)[i % 3]
        y = (10 if i % 10 == 0 else x) + (20 if i % 13 == 0 else EFFECTS[rock])
        cells = [marks[i % 7] if i % 10 == 0 else x, marks[i % 7] if i % 13 == 0 else rock, y]
        rows.append([f"W{i}", "2020-01-01", *cells])
    rows += [["W998", "2020-01-01", 1, "clay", ""], ["W999", "2020-01-01", 1, "clay", "NA"]]
    return sh.run("fit", sh.write("t.csv", rows), "-o", "m.json", "--json")


def predicted(sh, rows):
    result = sh.run("predict", "m.json", sh.write("new.csv", rows))
    return [float(line) for line in result.stdout.split()[1:]], result.stderr


def test_identifiers_dates_and_rows_without_a_target_are_left_out_aloud(sh):
    result = rocks(sh)
    assert json.loads(result.stdout)["rows"] == 210
    assert 'line 212, column "y": the target is missing. 2 such row(s)' in result.stderr
    assert 'column "id" is left out, since it looks like an identifier' in result.stderr
    assert 'column "day" is left out, since its dates are all the same' in result.stderr


def test_a_row_scores_the_same_alone_or_in_a_batch(sh):
    rocks(sh)
    rows = [["sand", 1], ["ash", 2], ["clay", "NA"], ["", 3], ["", ""]]
    together, warnings = predicted(sh, [["rock", "x"], *rows])
    assert (together, warnings) == (pytest.approx([6, -1, 10, 23, 30], abs=1e-4), "")
    assert [predicted(sh, [["rock", "x"], row])[0][0] for row in rows] == together


def test_an_unseen_level_gets_the_training_average_and_is_counted(sh):
    rocks(sh)
    values, warnings = predicted(sh, [["x", "rock"], [1, "clay"], [1, "lava"], [1, "silt"]])
    average = np.mean([20 if i % 13 == 0 else list(EFFECTS.values())[i % 3] for i in range(210)])
    assert values == pytest.approx([1, 1 + average, 1 + average], abs=1e-4)
    assert 'line 3, column "rock": "lava" is a level that training did not have. 2 such' in warnings


def test_predict_names_what_is_absent_and_warns_of_what_is_new(sh):
    sh.run("fit", sh.wave(), "-o", "m.json")
    assert 'no column "a", "b"' in sh.refusal("predict", "m.json", sh.write("u.csv", ["cd", "12"]))
    values, warnings = predicted(sh, [["a", "b"], [1000, 0], [1000, 90], ["", 0]])
    assert len(values) == 3
    assert 'line 3, column "b": "90" is far outside the training range' in warnings
    assert 'line 4, column "a": "" is a missing value, and training had none' in warnings
    stray = sh.write("u.csv", [["a", "b"], [1000, 0], [1000, "deep"]])
    assert 'line 3, column "b": "deep" is not a number' in sh.refusal("predict", "m.json", stray)


def test_a_blank_line_of_a_single_column_is_a_row(sh):
    sh.run(
        "fit", sh.write("t.csv", [["x", "y"], *[[i, 2.5 * i] for i in range(9)]]), "-o", "m.json"
    )
    assert predicted(sh, [["x"], [2], [], [6]])[0] == pytest.approx([5, 10, 15])


def test_labels_that_look_alike_get_a_warning(sh):
    rows = [[i, ["Été", "été", "fall"][i % 3], ["a b", "ab"][i % 2]] for i in range(30)]
    warnings = sh.run("fit", sh.write("t.csv", [["x", "season", "y"], *rows])).stderr
    assert '"Été" and "été" are written differently' in warnings
    assert '"a b" and "ab" are written differently' in warnings


def test_numbers_can_be_taken_as_levels(sh):
    rows = [[code, y] for code, y in [("007", 1.5), ("7", 9.5), ("NA", -4.5)] * 9]
    sh.run("fit", sh.write("t.csv", [["code", "y"], *rows]), "--categories", "code", "-o", "m.json")
    values = predicted(sh, [["code"], ["NA"], ["007"], ["7"]])[0]
    assert values == pytest.approx([-4.5, 1.5, 9.5], abs=1e-4)


def wave_error(sh, change):
    """The test error, as a multiple of the noise, once `change` has made the columns."""
    for seed, name in enumerate(["train.npy", "test.npy"]):
        draw = np.random.default_rng(seed)
        a, b = draw.uniform(-2, 2, (2, 400))
        y = np.sin(2 * a) + b * b / 2 + draw.normal(0, 0.05, 400)
        np.save(sh.folder / name, np.column_stack(change(a, b, y)))
    unit = np.std(change(a, b, y)[-1]) / np.std(y)
    return sh.json("fit", "train.npy", "--test", "test.npy")["test_error"] / unit / 0.05


AWKWARD = {
    "clean": lambda a, b, y: [a, b, y],
    "collinear and repeated": lambda a, b, y: [a, b, a, a - 2 * b, y],
    "constant": lambda a, b, y: [a, 0 * a + 0.1, b, y],
    "tiny and huge units": lambda a, b, y: [a * 1e-15, b * 1e15, y * 1e-15],
    "huge target": lambda a, b, y: [a, b, y * 1e15],
    "offsets": lambda a, b, y: [a + 1e9, b, y + 1e9],
}


@pytest.mark.parametrize("kind", AWKWARD)
def test_awkward_columns_fit_down_to_the_noise(sh, kind):
    assert wave_error(sh, AWKWARD[kind]) < 1.25


def test_a_constant_column_that_varies_later_changes_nothing(sh):
    table = sh.write("t.csv", ["xky", *[[i, 3, i * i] for i in range(40)]])
    sh.run("fit", table, "--keep", "k", "-o", "m.json")
    values, warnings = predicted(sh, ["xk", [5, 3], [5, 1e12]])
    assert values[0] == values[1]
    assert "are predicted as if it were not" in warnings


def test_separated_classes_and_a_class_of_one_row(sh):
    rows = [[i + 50 * (i >= 30), "high" if i >= 30 else "low"] for i in range(60)]
    assert sh.json("fit", sh.write("t.csv", ["xy", *rows]))["train_error"] == 0
    sh.run("fit", sh.write("u.csv", ["xy", *rows, [300, "odd"]]), "-o", "m.json")
    assert sh.json("score", "m.json", "t.csv")["error"] == 0


def test_five_rows(sh):
    sh.run("fit", sh.write("t.csv", ["xy", *[[i, 2 * i + 0.5] for i in range(5)]]), "-o", "m.json")
    assert predicted(sh, ["x", [2.5]])[0] == pytest.approx([5.5], abs=1e-3)


@pytest.mark.parametrize("columns", [150, 700])
def test_more_columns_than_rows(sh, columns):
    draw = np.random.default_rng(0)
    causes = draw.normal(size=(240, 3))
    inputs = causes @ draw.normal(size=(3, columns)) + draw.normal(0, 0.3, (240, columns))
    table = np.column_stack([inputs, causes.sum(axis=1) + draw.normal(0, 0.1, 240)])
    np.save(sh.folder / "train.npy", table[:40])
    np.save(sh.folder / "test.npy", table[40:])
    assert sh.json("fit", "train.npy", "--test", "test.npy")["test_error"] < 0.2


def test_a_last_row_of_totals_is_refused(sh):
    rows = [[f"site {i % 2}", i / 3, i * i % 7, round(i / 7, 2)] for i in range(20)]
    totals = ["Total", *(round(sum(row[c] for row in rows), 1) for c in (1, 2, 3))]
    message = sh.refusal("fit", sh.write("t.csv", [list("sabc"), *rows, totals]))
    assert 'line 22, column "a": this is the sum of the rows above it' in message
