import csv
import json
import re
import subprocess

import generated
import numpy as np
import onnx
import onnxruntime
import pytest
from exported_header import Header

STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-Wdouble-promotion", "-O2"]
SMALL = "--max-units 5 --evaluations 50"
QUICK = f"--method iro {SMALL}".split()
# The table's kind, and the options of its fit.
FITS = {
    "messy": ("messy", f"--method iro {SMALL}"),
    "only text": ("messy", f"--method iro --ignore a,b,skewed {SMALL}"),
    "cascade": ("numbers", f"--method iro --cascade {SMALL}"),
    "radial": ("three", f"--method iro --activation radial {SMALL}"),
    "radial cascade": ("numbers", f"--method iro --activation radial --cascade {SMALL}"),
    "layers": ("numbers", f"--method iro --max-layers 2 --layer-units 3 --shortcuts {SMALL}"),
    "nearest mean": ("three", f"--method iro --read-out nearest-mean {SMALL}"),
    "di": ("numbers", "--method di --max-units 12"),
    "di sign": ("two", "--method di --activation sign --max-units 12 --shortcuts"),
    "di hard-tanh": ("three", "--method di --activation hard-tanh --max-units 12"),
    "smooth": ("numbers", "--method backprop --hidden 6,5 --activation smooth-relu --epochs 50"),
    "deep relu": (
        "three",
        "--method backprop --hidden 6,5,4 --activation relu --optimiser lbfgs --epochs 50",
    ),
}
# The arguments of generated.write_model.
ONE_INTERVAL = {"knots": [-1, 1], "heights": [-2, 2]}
MERGED_IN_FLOAT32 = {"knots": [0, 1, 1 + 1e-12], "heights": [0, 1, 1]}
GENERATED = {
    "dense": {"curves": False},
    "linear": {"curves": False, "hidden": []},
    "constant": {"curves": False, "hidden": [0]},
    "curves": {"classes": ["low", "high"]},
    "sparse": {"kept": 0.2, "curves": False, "activation": "relu"},
    "sparse curves": {"kept": 0.15, "hidden": [300, 20, 9], "activation": "smooth-relu"},
    "sine": {"activation": "sine", "cascade": True, "hidden": [9]},
    "gelu": {"activation": "gelu", "kept": 0.5},
    "wholly pruned layer": {"kept": 0, "curves": False},
    "lightly pruned": {"kept": 0.9},
    "sparse classes": {"kept": 0.2, "classes": ["10", "20", "30"]},
    "sparse short-cuts": {"kept": 0.2, "shortcuts": True},
    "sparse cascade": {"kept": 0.2, "cascade": True, "hidden": [12]},
    "pruned radial": {"kept": 0.3, "activation": "radial", "hidden": [2, 6], "shortcuts": True},
    "tables of levels": {"shops": True},
    "sparse tables of levels": {"shops": True, "kept": 0.3, "classes": ["low", "high"]},
    "two knots": {"inputs": [{"name": "b", "offset": 0, "spread": 1, "curve": ONE_INTERVAL}]},
    "close knots": {
        "inputs": [{"name": "b", "offset": 0, "spread": 1, "curve": MERGED_IN_FLOAT32}]
    },
}
CALLER = """#include "model.h"
void predict(const model_real *inputs, model_real *outputs) { model_predict(inputs, outputs); }
"""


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


def header_of(sh, precision="f32"):
    return Header(sh.bin / "growmlp", sh.folder / "m.json", precision, sh.folder)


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
    return session.run(None, feed)


def check_exports(sh, new, in_float32):
    """Both exports of m.json agree with `predict` on the table."""
    classes = json.loads((sh.folder / "m.json").read_text())["task"] == "classify"
    _, *lines = sh.csv("predict", "m.json", new, *(["--probabilities"] if classes else []))
    expected = np.array([line[classes:] for line in lines], float)
    rows = list(csv.DictReader((sh.folder / new).open()))
    targets = json.loads((sh.folder / "m.json").read_text())["targets"]
    spread = np.array([1 if classes else target["spread"] for target in targets])

    # An export that ignored its inputs must not pass, unless the model does so too.
    constant = re.search("a constant|pruned to 0 ", sh.run("show", "m.json").stdout)
    assert constant or np.all(np.ptp(expected, axis=0) > 0.01 * spread)

    precisions = [("f64", np.float64, 1e-9)]
    if in_float32:
        precisions.append(("f32", np.float32, 1e-4 * spread))
    for precision, real, tolerance in precisions:
        for name in ("model.onnx", "model.h"):
            said = sh.run("export", "m.json", "-o", name, "--precision", precision).stdout
            assert f"{(sh.folder / name).stat().st_size} bytes" in said
            assert float(said.split()[-1]) < np.max(tolerance)
        results = run_onnx(sh.folder / "model.onnx", rows, real)
        assert (results[-1].dtype, results[-1].shape) == (real, expected.shape)
        assert np.all(np.abs(results[-1] - expected) < tolerance)
        if classes:
            assert list(map(str, results[0])) == [line[0] for line in lines]
        header = header_of(sh, precision)
        assert np.all(np.abs(header.predict(header.inputs(rows)) - expected) < tolerance)
        assert header.host.self_test() == 0


@pytest.mark.parametrize("kind", FITS)
def test_exports_of_the_papers_methods_match_our_predictions(sh, kind):
    # These methods' weights can be too large for float32.
    check_exports(sh, fit(sh, *FITS[kind]), in_float32=False)


@pytest.mark.parametrize("kind", GENERATED)
def test_exports_of_generated_models_match_our_predictions(sh, kind):
    options = GENERATED[kind]
    generated.write_model(sh.folder / "m.json", **options)
    extremes = generated.extreme_rows() if options.get("curves", True) else []
    check_exports(sh, sh.write("new.csv", generated.rows() + extremes), in_float32=True)


def test_the_printed_difference_is_what_float32_loses(sh):
    model = generated.write_model(sh.folder / "m.json", kept=0.3)
    model["targets"][0]["offset"] = 2.0**20
    (sh.folder / "m.json").write_text(json.dumps(model))
    # Numbers just above 2^20 are an eighth apart in float32, so rounding loses up to a sixteenth.
    assert 0.05 < float(sh.run("export", "m.json", "-o", "m.h").stdout.split()[-1]) < 0.064


def test_exports_store_only_the_weights_that_exist(sh):
    def export(name, kept):
        generated.write_model(sh.folder / "m.json", hidden=[128, 128], kept=kept)
        said = sh.run("export", "m.json", "-o", name).stdout
        return int(said.split("about ")[1].split()[0])

    def onnx_constants(kept):
        said = export("model.onnx", kept)
        stored = sum(len(t.raw_data) for t in onnx.load(sh.folder / "model.onnx").graph.initializer)
        assert said == pytest.approx(stored, rel=0.1)
        return stored

    def c_constants(kept):
        said = export("model.h", kept)
        (sh.folder / "caller.c").write_text(CALLER)
        subprocess.run(["cc", *STRICT, "-c", "caller.c"], cwd=sh.folder, check=True)
        sections = subprocess.check_output(["size", "-A", "caller.o"], cwd=sh.folder, text=True)
        stored = sum(map(int, re.findall(r"\.rodata\S*\s+(\d+)", sections)))
        assert said == pytest.approx(stored, rel=0.1)
        return stored

    assert onnx_constants(0.1) < 0.27 * onnx_constants(1)
    assert c_constants(0.1) < 0.18 * c_constants(1)


def test_the_header_compiles_for_a_cortex_m4_with_no_heap_and_no_doubles(sh):
    generated.write_model(sh.folder / "m.json", kept=0.45)
    sh.run("export", "m.json", "-o", "model.h")
    (sh.folder / "caller.c").write_text(CALLER)
    target = ["-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"]
    subprocess.run(
        ["arm-none-eabi-gcc", *target, *STRICT, "-c", "caller.c"], cwd=sh.folder, check=True
    )
    needs = subprocess.check_output(["arm-none-eabi-nm", "-uj", "caller.o"], cwd=sh.folder)
    assert {b"expf"} <= set(needs.split()) <= {b"expf", b"logf", b"sqrtf", b"memcpy", b"memset"}


def test_names_stay_text_in_the_header(sh):
    names = ['*/ int x; /* "\\', "??/ $@\n#error", "größe"]
    labels = ["%s\\0", '"); exit(1); ("']
    rows = [[i, i % 7, i % 3, labels[i // 20]] for i in range(40)]
    sh.run("fit", sh.write("t.csv", [[*names, "y"], *rows]), "-o", "m.json", *QUICK)
    for precision in ("f32", "i16"):
        header = header_of(sh, precision)
        assert (header.input_names, set(header.output_names)) == (names, set(labels))


def test_levels_and_missing_values_may_be_spelt_as_predict_allows(sh):
    levels = [
        {"name": "n", "offset": 0.2, "spread": 0.4, "level": each} for each in ("1", "2.50", "x")
    ]
    marked = [*levels, {"name": "n", "offset": 0.1, "spread": 0.3, "missing": True}]
    generated.write_model(sh.folder / "m.json", inputs=marked)
    cells = ["1", "1.0", "1.000", "2.5", "2.50", "2.500000e+00", "x", "3", "NA", "nan", ""]
    check_exports(sh, sh.write("new.csv", [["n", "y"], *[[c, 0] for c in cells]]), in_float32=True)


def test_a_column_that_float32_cannot_resolve_is_named(sh):
    rows = [[1e9 + i / 10, i % 7, np.sin(i / 10)] for i in range(100)]
    sh.run("fit", sh.write("t.csv", [["stamp", "day", "y"], *rows]), "-o", "m.json", *QUICK)
    narrow = sh.run("export", "m.json", "-o", "m.onnx")
    assert 'cannot resolve column "stamp" to' in narrow.stderr
    assert "--precision f64" in narrow.stderr
    assert float(narrow.stdout.split()[-1]) > 0.1
    wide = sh.run("export", "m.json", "-o", "m.onnx", "--precision", "f64")
    assert wide.stderr == ""
    assert float(wide.stdout.split()[-1]) < 1e-9
    assert ".onnx or .h" in sh.refusal("export", "m.json", "-o", "m.txt")
