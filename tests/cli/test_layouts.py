"""A table gives the same model as its clean form, or a message with the option that settles it."""

import json
import os
import random

import numpy as np
import pytest

NAMES = ["depth", "größe", "岩", "yield"]


def rows():
    draw = random.Random(1)
    for _ in range(40):
        a, b, rock = draw.uniform(0, 9), draw.uniform(-2, 2), draw.choice(["глина", "sand", "ash"])
        yield [f"{a:.2f}", f"{b:.4f}", rock, f"{a - 3 * b + len(rock) + draw.random():.3f}"]


def text(separator=",", end="\n", cell=str, header=NAMES, body=None):
    lines = [*([header] if header else []), *(body or rows())]
    return "".join(separator.join(map(cell, line)) + end for line in lines)


def comma(cell):
    return cell.replace(".", ",")


NUMBERED = [[str(i + 1), *row] for i, row in enumerate(rows())]
SAME = {
    "semicolons": text(";"),
    "tabs": text("\t"),
    "blanks": text("   "),
    "bars": text("|"),
    "decimal commas": text(";", cell=comma),
    "decimal commas between tabs": text("\t", cell=comma),
    "quoted decimal commas": text(cell=lambda cell: f'"{comma(cell)}"'),
    "quotes": text(cell=lambda cell: f'"{cell}"'),
    "CRLF": text(end="\r\n"),
    "CR": text(end="\r"),
    "no last line end": text()[:-1],
    "byte-order mark": "\ufeff" + text(),
    "title": "Wells of the north field\n" + text(),
    "padded titles": "Wells,,,\nExported,2020-01-02,,\n,,,\n" + text(),
    "empty rows": text(end="\n\n") + ",,,\n,,,\n",
    "trailing separators": text(end=",,\n"),
    "pandas index": text(header=["", *NAMES], body=NUMBERED),
    "R row names": text(" ", body=NUMBERED),
    "spaces": text(" , "),
    "commented header": "# " + text(" "),
    "a spreadsheet's export": "\ufeffWells, north;;;\r\n" + text(";", "\r\n", comma),
}


def model(sh, contents, *options, **how):
    (sh.folder / "t.csv").write_bytes(contents.encode() if isinstance(contents, str) else contents)
    sh.run("fit", "t.csv", "-o", "m.json", "--max-units", 1, *options, **how)
    return json.loads((sh.folder / "m.json").read_text())


@pytest.mark.parametrize("form", SAME)
def test_the_same_model_as_the_clean_form(sh, form):
    clean = model(sh, text())
    predictions = sh.run("predict", "m.json", "t.csv").stdout
    assert clean["columns"] == NAMES
    assert model(sh, SAME[form]) == clean
    assert sh.run("predict", "m.json", "t.csv").stdout.startswith(predictions)


def test_standard_input(sh):
    clean = model(sh, text())
    sh.run("fit", "-", "-o", "piped.json", "--max-units", 1, input=text(";"))
    assert json.loads((sh.folder / "piped.json").read_text()) == clean


def test_no_result_depends_on_the_locale(sh):
    german = {**os.environ, "LC_ALL": "de_DE.UTF-8"}
    assert model(sh, text(), env=german) == model(sh, text(), env={**german, "LC_ALL": "C"})


def test_no_header_numbers_the_columns(sh):
    clean = model(sh, text())
    assert model(sh, text(header=None))["layers"] == clean["layers"]
    assert "line 1 is read as a row" in sh.run("fit", "t.csv", "--target", "0").stderr
    assert len(sh.csv("predict", "m.json", "t.csv")) == 41


def test_repeated_names_stay_apart(sh):
    clean = model(sh, text())
    repeated = model(sh, text(header=["x", "x", "x", "y"]))
    assert (repeated["columns"], repeated["layers"]) == (
        ["x", "x (2)", "x (3)", "y"],
        clean["layers"],
    )


@pytest.mark.parametrize("encoding", ["utf-16", "gb18030"])
def test_another_encoding_is_never_guessed(sh, encoding):
    clean = model(sh, text())
    assert model(sh, text().encode(encoding), "--encoding", encoding) == clean
    assert "--encoding" in sh.refusal("fit", "t.csv")


@pytest.mark.parametrize(
    ("contents", "message", "option", "greatest"),
    [
        ("x\ty\n1,250\t5\n2,500\t7\n", "Give --decimal point or", "--decimal point", 2500),
        ("x\ty\n1,250\t5\n2,500\t7\n", "could hold decimals or thousands", "--decimal comma", 2.5),
        ("9,8,y\n1,2,3\n4,5,7\n", "Give --header yes", "--header yes", 4),
    ],
)
def test_an_ambiguity_names_the_option_that_settles_it(sh, contents, message, option, greatest):
    assert model(sh, contents, *option.split())["inputs"][0]["range"][1] == greatest
    assert message in sh.refusal("fit", "t.csv")


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("kind", ["float32", "float64"])
def test_npy_gives_the_same_model_as_csv(sh, kind, order):
    table = np.random.default_rng(0).integers(-99, 99, (300, 4)) / 8
    table[:, 1] += table[:, 0] * 2
    clean = model(sh, text(header=None, body=table.tolist()), "--target", "1,3")
    np.save(sh.folder / "t.npy", np.array(table, kind, order=order))
    sh.run("fit", "t.npy", "-o", "n.json", "--max-units", 1, "--target", "1,-1")
    assert json.loads((sh.folder / "n.json").read_text()) == clean
    np.save(sh.folder / "inputs.npy", table[:, [0, 2]])
    assert sh.csv("predict", "n.json", "inputs.npy") == sh.csv("predict", "m.json", "t.csv")


def test_unnamed_columns_that_could_be_placed_two_ways_are_refused(sh):
    table = np.random.default_rng(0).random((30, 4))
    np.save(sh.folder / "t.npy", table)
    np.save(sh.folder / "three.npy", table[:, 1:])
    sh.run("fit", "t.npy", "--ignore", 0, "-o", "m.json")
    assert "could lack the targets or the ignored" in sh.refusal("predict", "m.json", "three.npy")
