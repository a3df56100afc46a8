import csv
import json

import generated
import numpy as np
import pytest


def test_columns_are_matched_by_name(sh):
    sh.run("fit", sh.wave(), "-o", "m.json", "--method", "backprop", "--epochs", 20)
    _, *rows = csv.reader((sh.folder / "wave.csv").open())
    moved = sh.write("moved.csv", [["note", "b", "a"], *[["x, y", b, a] for a, b, _ in rows]])
    expected = sh.run("predict", "m.json", "wave.csv").stdout
    sh.run("predict", "m.json", moved, "-o", "out.csv")
    assert (sh.folder / "out.csv").read_text() == expected
    assert len(expected.splitlines()) == 201
    assert sh.csv("predict", "m.json", sh.write("none.csv", [["a", "b"]])) == [["y"]]
    assert 'no column "b"' in sh.refusal("predict", "m.json", sh.write("a.csv", [["a"], [1]]))


def test_labels_stay_text(sh):
    labels = ["=1+1", "007", "-1", 'say "é", twice', "two\nlines", "@x"]
    rows = [[i % 6 + i / 1000, labels[i % 6]] for i in range(120)]
    table = sh.write("t.csv", [["x", "y"], *rows])
    sh.run("fit", table, "-o", "m.json")
    assert [row[0] for row in sh.csv("predict", "m.json", table, "--raw-labels")[1:7]] == labels
    guarded = ["'=1+1", *labels[1:5], "'@x"]
    assert [row[0] for row in sh.csv("predict", "m.json", table)[1:7]] == guarded


def test_an_unknown_class_is_an_error_and_a_warning(sh):
    sh.run("fit", sh.write("t.csv", [["x", "y"], *[[i, i // 10] for i in range(20)]]), "-o", "m")
    result = sh.run("score", "m", sh.write("u.csv", [["x", "y"], [0, "0.0"], [19, 2]]), "--json")
    assert '"error":0.5' in result.stdout
    assert 'line 3, column "y": the model has no class "2"' in result.stderr


@pytest.mark.parametrize(
    "name",
    [
        "v1-classes",
        "v1-coded",
        "v1-regression",
        "v2-dates",
        "v2-sparse",
        "v2-trust",
        "v3-levels",
        "v3-rates-trust",
        "v3-threshold",
        "v3-trust",
    ],
)
def test_models_of_every_format_version_predict_as_they_did(sh, name):
    folder = sh.root / "tests/models"
    options = ["--probabilities", "--axes"] if "classes" in name else []
    options += ["--interval", 0.9, "--outside"] if "trust" in name else []
    actual = sh.csv("predict", folder / f"{name}.json", folder / "inputs.csv", *options)
    expected = list(csv.reader((folder / f"{name}.csv").open()))

    for row, expected_row in zip(actual, expected, strict=True):
        for cell, value in zip(row, expected_row, strict=True):
            assert cell == value or float(cell) == pytest.approx(float(value), rel=1e-10)


def test_a_saved_model_of_windows_and_units_predicts_as_it_did(sh):
    folder = sh.root / "tests/models"
    _, *actual = sh.csv("predict", folder / "v3-windows.json", folder / "samples.csv", "--outside")
    expected = np.loadtxt(folder / "v3-windows.csv", delimiter=",", skiprows=1)
    assert np.array(actual, float) == pytest.approx(expected, rel=1e-10)
    assert '"mV"' in sh.run("show", folder / "v3-windows.json").stdout


def test_show_and_shrink_know_curves_and_pruned_weights(sh):
    model = sh.root / "tests/models/v2-sparse.json"
    shown = sh.run("show", model).stdout
    assert "7-6-1, pruned to 13 of 48 weights, with curves, 41 parameters" in shown
    assert "hidden 6 tanh, 9 of 42 weights kept" in shown
    assert "then a curve of 5 knots" in shown
    sh.run("shrink", model, "--max-parameters", 10, "-o", "small.json")
    assert sh.csv("predict", "small.json", sh.write("b.csv", [["b"], [3]])) == [["y"], ["6"]]


def change(*path, to):
    def damage(model):
        for key in path[:-1]:
            model = model[key]
        model[path[-1]] = to

    return damage


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (change("extra", to=1), 'it has the unknown key "extra"'),
        (
            change("inputs", 1, "curve", "slope", to=1),
            '/inputs/1/curve has the unknown key "slope"',
        ),
        (change("curve", 0, "layers", 0, "gain", to=2), "/curve/0/layers/0 has the unknown key"),
        (change("targets", 0, "taming", to={}), '/targets/0 has the unknown key "taming"'),
        (change("inputs", 1, "curve", "knots", 1, to=9), "knots must be two or more rising"),
        (change("inputs", 1, "curve", "heights", to=[0, 0]), "one number for each knot"),
        (change("inputs", 1, "curve", "heights", to=[1] * 5), "/inputs/1/curve must be 0 at 0"),
        (change("inputs", 2, "offset", to=7), "another curve after the same scaling"),
        (change("inputs", 3, "curve", to={"heights": [0]}), "/3/curve/knots must be present"),
        (change("inputs", 4, "curve", to={}), "/inputs/4 must be a number, to have a curve"),
        (change("layers", 0, "reads", 0, to=[0, 7]), "/reads/0/1 must be above the one before it"),
        (change("layers", 0, "reads", 0, to=[1, 1]), "/reads/0/1 must be above the one before it"),
        (change("layers", 0, "reads", 0, to=[1]), "/units/0 must be a bias and 1 weights"),
        (change("layers", 0, "reads", to=[]), "one list for each unit"),
    ],
)
def test_a_damaged_model_of_version_2_is_refused_by_place(sh, damage, message):
    model = json.loads((sh.root / "tests/models/v2-sparse.json").read_text())
    damage(model)
    (sh.folder / "m.json").write_text(json.dumps(model))
    assert message in sh.refusal("show", "m.json")


def test_a_small_file_cannot_ask_for_a_huge_network(sh):
    generated.write_model(sh.folder / "m.json", hidden=[3000, 3000], kept=0)
    assert "have fewer of its weights pruned" in sh.refusal("show", "m.json")


def test_keys_that_version_1_wrote_and_ignored_still_open(sh):
    original = sh.root / "tests/models/v1-regression.json"
    model = json.loads(original.read_text())
    model["targets"][0]["range"] = [0, 1]
    model["inputs"][0]["other_level"] = "x"
    (sh.folder / "m.json").write_text(json.dumps(model))
    assert sh.run("show", "m.json").stdout == sh.run("show", original).stdout


def test_training_on_from_a_model_keeps_its_curves_and_its_pruning(sh):
    start = generated.write_model(sh.folder / "start.json", kept=0.3)
    table = sh.write("t.csv", generated.rows())
    options = ["--method", "backprop", "--optimiser", "lbfgs", "--epochs", 40]
    result = sh.json("fit", table, "--from", "start.json", "-o", "m.json", *options)
    model = json.loads((sh.folder / "m.json").read_text())
    assert result["train_error"] < sh.json("score", "start.json", table)["error"] / 2
    assert model["inputs"] == start["inputs"]
    assert [layer["reads"] for layer in model["layers"]] == [s["reads"] for s in start["layers"]]


def test_training_on_from_a_model_drops_its_size_curve(sh):
    start = sh.root / "tests/models/v1-coded.json"
    rows = [[i, "ash", "no", i % 3, i % 5] for i in range(20)]
    table = sh.write("t.csv", [["load", "rock", "wet", "gap", "y"], *rows])
    sh.run("fit", table, "--method", "backprop", "--from", start, "--epochs", 2, "-o", "m.json")
    assert json.loads(start.read_text())["curve"]
    assert json.loads((sh.folder / "m.json").read_text())["curve"] == []
