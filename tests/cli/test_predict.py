import csv

import pytest


def test_columns_are_matched_by_name(sh):
    sh.run("fit", sh.wave(), "-o", "m.json")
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


@pytest.mark.parametrize("name", ["v1-classes", "v1-coded", "v1-regression"])
def test_models_of_every_format_version_predict_as_they_did(sh, name):
    folder = sh.root / "tests/models"
    options = ["--probabilities", "--axes"] if "classes" in name else []
    actual = sh.csv("predict", folder / f"{name}.json", folder / "inputs.csv", *options)
    expected = list(csv.reader((folder / f"{name}.csv").open()))

    for row, expected_row in zip(actual, expected, strict=True):
        for cell, value in zip(row, expected_row, strict=True):
            assert cell == value or float(cell) == pytest.approx(float(value), rel=1e-10)
