import csv
import ctypes
import itertools
import json
import re
import subprocess

import numpy as np
import onnx
import onnxruntime
import pytest

STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-Wdouble-promotion", "-O2"]
SMALL = "--max-units 5 --evaluations 50"
# The table's kind, and the options of its fit.
KINDS = {
    "default": ("numbers", ""),
    "two classes": ("two", ""),
    "three classes": ("three", ""),
    "messy": ("messy", ""),
    "only text": ("messy", "--ignore a,b,skewed"),
    "two targets": ("messy", "--target y,b --ignore skewed"),
    "linear": ("numbers", "--max-parameters 3"),
    "constant": ("numbers", "--max-parameters 1"),
    "cascade": ("numbers", f"--method iro --cascade {SMALL}"),
    "radial": ("three", f"--method iro --activation radial {SMALL}"),
    "radial cascade": ("numbers", f"--method iro --activation radial --cascade {SMALL}"),
    "layers": ("numbers", f"--method iro --max-layers 2 --layer-units 3 --shortcuts {SMALL}"),
    "nearest mean": ("three", f"--method iro --read-out nearest-mean {SMALL}"),
    "di": ("numbers", "--method di --max-units 12"),
    "di sign": ("two", "--method di --activation sign --max-units 12 --shortcuts"),
    "di hard-tanh": ("three", "--method di --activation hard-tanh --max-units 12"),
    "smooth": ("numbers", "--method backprop --hidden 6,5 --activation smooth-relu --epochs 50"),
    "deep relu": ("three", "--method backprop --hidden 6,5,4 --activation relu --epochs 50"),
}
CALLER = """#include "model.h"
void predict(const model_real *inputs, model_real *outputs) { model_predict(inputs, outputs); }
const char *input_name(int index) { return model_input_name(index); }
const char *output_name(int index) { return model_output_name(index); }
"""
LEVELS = "double level(int column, const char *text) { return model_level(column, text); }\n"


def write_messy(sh, name, seed, colours):
    draw = np.random.default_rng(seed)
    rows = [["a", "colour", "b", "skewed", "on", "y"]]
    for _ in range(400):
        a, b, log = draw.normal(size=3)
        colour, on = draw.integers(len(colours)), draw.integers(2)
        y = np.sin(2 * a) + b * on + colour + log + draw.normal(0, 0.05)
        gap = draw.random() < 0.1
        rows.append(["" if gap else a, colours[colour], b, np.exp(3 * log), "ny"[on], y])
    return sh.write(name, rows)


def fit(sh, table, options):
    """Fits m.json, and returns a table of new rows."""
    if table == "messy":
        colours = ["red", "grün", "", "blue"]
        train = write_messy(sh, "train.csv", 0, colours)
        new = write_messy(sh, "new.csv", 1, [*colours, "unseen"])
    else:
        label = {
            "two": lambda y: "high" if y > 0.5 else "low",
            "three": lambda y: 10 * int(y > 0) + 10 * int(y > 1),
        }.get(table)
        train, new = sh.wave("train.csv", label=label), sh.wave("new.csv", seed=1, label=label)
    sh.run("fit", train, "-o", "m.json", *options.split())
    return new


def compiled(sh, has_levels=False):
    (sh.folder / "caller.c").write_text(CALLER + (LEVELS if has_levels else ""))
    library = f"caller{len(list(sh.folder.glob('*.so')))}.so"
    command = ["cc", *STRICT, "-shared", "-fPIC", "caller.c", "-lm", "-o", library]
    subprocess.run(command, cwd=sh.folder, check=True)
    loaded = ctypes.CDLL(sh.folder / library)
    loaded.input_name.restype = loaded.output_name.restype = ctypes.c_char_p
    return loaded


def run_onnx(path, rows, real):
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    notes = session.get_modelmeta().custom_metadata_map
    feed = {}
    for tensor in session.get_inputs():
        cells = [[row[name] for name in json.loads(notes[tensor.name])] for row in rows]
        numeric = tensor.name == "inputs"
        feed[tensor.name] = (
            np.array([[float(c or "nan") for c in row] for row in cells], real)
            if numeric
            else np.array(cells, object)
        )
    return session.run(None, feed), json.loads(notes.get("categories", "[]"))


def run_header(sh, rows, categories, real, width):
    library = compiled(sh, bool(categories))
    names = list(itertools.takewhile(bool, map(library.input_name, itertools.count())))
    if categories:
        library.level.restype = ctypes.c_double
    outputs = np.zeros((len(rows), width), real)
    for row, output in zip(rows, outputs, strict=True):
        inputs = [
            library.level(c, row[name].encode()) if name in categories else row[name] or "nan"
            for c, name in enumerate(map(bytes.decode, names))
        ]
        cells = np.array([float(cell) for cell in inputs], real)
        library.predict(cells.ctypes, output.ctypes)
    return outputs


@pytest.mark.parametrize("kind", KINDS)
def test_onnx_runtime_and_the_header_match_our_predictions(sh, kind):
    table, options = KINDS[kind]
    new = fit(sh, table, options)
    classes = table in ("two", "three")
    _, *lines = sh.csv("predict", "m.json", new, *(["--probabilities"] if classes else []))
    expected = np.array([line[classes:] for line in lines], float)
    rows = list(csv.DictReader((sh.folder / new).open()))
    targets = json.loads((sh.folder / "m.json").read_text())["targets"]
    spread = np.array([1 if classes else target["spread"] for target in targets])

    precisions = [("f64", np.float64, 1e-9)]
    if "--method" not in options:
        precisions.append(("f32", np.float32, 1e-4 * spread))
    for precision, real, tolerance in precisions:
        for name in ("model.onnx", "model.h"):
            said = sh.run("export", "m.json", "-o", name, "--precision", precision).stdout
            assert f"{(sh.folder / name).stat().st_size} bytes" in said
            assert float(said.split()[-1]) < np.max(tolerance)
        results, categories = run_onnx(sh.folder / "model.onnx", rows, real)
        assert results[-1].dtype == real
        assert np.all(np.abs(results[-1] - expected) < tolerance)
        if classes:
            assert list(map(str, results[0])) == [line[0] for line in lines]
        header = run_header(sh, rows, categories, real, expected.shape[1])
        assert np.all(np.abs(header - expected) < tolerance)


def test_the_messy_table_is_tamed_and_marks_what_is_missing(sh):
    fit(sh, "messy", "")
    inputs = json.loads((sh.folder / "m.json").read_text())["inputs"]
    assert {"taming", "missing", "level", "other_level"} <= {key for i in inputs for key in i}


def test_the_header_compiles_for_a_cortex_m4_with_no_heap_and_no_doubles(sh):
    fit(sh, "messy", "--max-units 4")
    sh.run("export", "m.json", "-o", "model.h")
    (sh.folder / "caller.c").write_text(CALLER)
    target = ["-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"]
    subprocess.run(
        ["arm-none-eabi-gcc", *target, *STRICT, "-c", "caller.c"], cwd=sh.folder, check=True
    )
    needs = subprocess.check_output(["arm-none-eabi-nm", "-uj", "caller.o"], cwd=sh.folder)
    assert {b"expf"} <= set(needs.split()) <= {b"expf", b"asinhf", b"memcpy", b"memset"}
    assert re.findall("#include.*", (sh.folder / "model.h").read_text()) == ["#include <math.h>"]


def test_names_stay_text_in_the_header(sh):
    names = ['*/ int x; /* "\\', "??/ $@\n#error", "größe"]
    labels = ["%s\\0", '"); exit(1); ("']
    rows = [[i, i % 7, i % 3, labels[i // 20]] for i in range(40)]
    sh.run("fit", sh.write("t.csv", [[*names, "y"], *rows]), "-o", "m.json")
    sh.run("export", "m.json", "-o", "model.h")
    library = compiled(sh)
    assert [library.input_name(i).decode() for i in range(3)] == names
    assert {library.output_name(i).decode() for i in range(2)} == set(labels)


def test_a_column_that_float32_cannot_resolve_is_named(sh):
    rows = [[1e9 + i / 10, i % 7, np.sin(i / 10)] for i in range(100)]
    sh.run("fit", sh.write("t.csv", [["stamp", "day", "y"], *rows]), "-o", "m.json")
    narrow = sh.run("export", "m.json", "-o", "m.onnx")
    assert 'cannot resolve column "stamp" to' in narrow.stderr
    assert "--precision f64" in narrow.stderr
    assert float(narrow.stdout.split()[-1]) > 0.1
    wide = sh.run("export", "m.json", "-o", "m.onnx", "--precision", "f64")
    assert wide.stderr == ""
    assert float(wide.stdout.split()[-1]) < 1e-9
    assert ".onnx or .h" in sh.refusal("export", "m.json", "-o", "m.txt")
