import csv
import json
import re
import subprocess

import boards
import generated
import numpy as np
import pytest
from exported_header import Header

# The arguments of generated.write_model.
KINDS = {
    "tanh": {},
    "linear": {"curves": False, "hidden": []},
    "constant": {"curves": False, "hidden": [0]},
    "two classes": {"classes": ["low", "high"], "activation": "smooth-relu", "kept": 0.5},
    "sparse classes": {"kept": 0.2, "classes": ["10", "20", "30"], "activation": "relu"},
    "very sparse": {"kept": 0.04, "hidden": [200, 20, 9], "activation": "smooth-relu"},
    "short-cuts": {"shortcuts": True, "activation": "hard-tanh", "hidden": [7]},
    "sine": {"activation": "sine"},
    "gelu": {"activation": "gelu"},
    "wholly pruned layer": {"kept": 0, "curves": False},
    "tables of levels": {"shops": True},
}
# As a share of a target's spread, or of a probability of 1.
TOLERANCES = {"i16": 0.01, "i8": 0.06}
EXTREMES = [-(2**31), -(2**31) + 1, 2**31 - 1, 0, -1, 1, 2, 3, 2**30, -(2**30)]


def export(sh, precision):
    return Header(sh.bin / "growmlp", sh.folder / "m.json", precision, sh.folder)


def predictions(sh, table):
    """The table's rows, and what `predict` gives for them."""
    classes = json.loads((sh.folder / "m.json").read_text())["task"] == "classify"
    _, *lines = sh.csv("predict", "m.json", table, *(["--probabilities"] if classes else []))
    with (sh.folder / table).open() as file:
        return list(csv.DictReader(file)), np.array([line[classes:] for line in lines], float)


def within_ranges(table, model):
    ranges = {each["name"]: each["range"] for each in model["inputs"] if "range" in each}
    return [table[0]] + [
        [
            np.clip(cell, *ranges[name]) if name in ranges and cell != "" else cell
            for name, cell in zip(table[0], row, strict=True)
        ]
        for row in table[1:]
    ]


@pytest.mark.parametrize("precision", TOLERANCES)
@pytest.mark.parametrize("kind", KINDS)
def test_every_processor_gives_the_same_integers_and_they_are_the_models(sh, kind, precision):
    model = generated.write_model(sh.folder / "m.json", **KINDS[kind])
    header = export(sh, precision)
    rows, expected = predictions(sh, sh.write("new.csv", within_ranges(generated.rows(), model)))
    inputs = header.inputs(rows)
    spread = [1 if model["classes"] else target["spread"] for target in model["targets"]]
    assert np.max(np.abs(header.predict(inputs) - expected) / spread) < TOLERANCES[precision]
    assert header.said["largest_difference"] < TOLERANCES[precision] * max(spread)

    draw = np.random.default_rng(0)
    wild = draw.choice(EXTREMES, (300, inputs.shape[1]))
    wild[150:] = draw.integers(-(2**31), 2**31, wild[150:].shape) >> draw.integers(
        0, 31, wild[150:].shape
    )
    fixed = np.vstack([header.board_inputs(inputs[:10]), wild.astype(np.int32)])
    on_host = boards.under_sanitizers(sh.folder, fixed)
    assert np.array_equal(boards.on_avr(sh.folder, fixed[::10]), on_host[::10])
    firmware = header.firmware()
    for row, (best, *outputs) in zip(fixed, on_host, strict=True):
        assert firmware.run(row.tobytes(), 4 * len(outputs)) == (best, np.array(outputs).tobytes())
    if model["classes"]:
        assert np.all(
            on_host[np.arange(len(fixed)), 1 + on_host[:, 0]] == on_host[:, 1:].max(axis=1)
        )

    # Floating point, division and copying would each bring in a library routine.
    assert [name for name in firmware.symbols if re.match("__aeabi|__u?div|mem", name)] == []
    check_footprint(header, firmware, fixed[:10])


def check_footprint(header, firmware, inputs):
    for row in inputs:
        firmware.instructions(row.tobytes())
    # The compiler folds much of a constant's code away.
    most = max(1.15 * firmware.flash_bytes, 300)
    assert firmware.flash_bytes <= header.said["flash_bytes"] <= most
    assert firmware.stack_bytes <= header.said["stack_bytes"] <= firmware.stack_bytes + 200


@pytest.mark.parametrize("precision", ["f32", "f64"])
@pytest.mark.parametrize(
    "kind", ["tanh", "linear", "two classes", "very sparse", "sine", "gelu", "tables of levels"]
)
def test_a_float_headers_footprint_counts_its_library_routines(sh, kind, precision):
    generated.write_model(sh.folder / "m.json", **KINDS[kind])
    header = export(sh, precision)
    rows, _ = predictions(sh, sh.write("new.csv", generated.rows(3)))
    # The sine of a huge angle takes the most stack.
    rows.append(rows[0] | {"plain": "1e12"})
    check_footprint(header, header.firmware(), header.inputs(rows))


def test_inputs_follow_the_model_well_beyond_the_training_range_and_then_saturate(sh):
    model = generated.write_model(sh.folder / "m.json", curves=False)
    header = export(sh, "i16")
    table = within_ranges(generated.rows(1), model)
    for each in (each for each in model["inputs"] if "range" in each):
        low, high = each["range"]
        cells = [low + spans * (high - low) for spans in (-0.9, 1.9, 2.1, 1e30)]
        place = table[0].index(each["name"])
        changed = [[*table[1][:place], cell, *table[1][place + 1 :]] for cell in cells]
        rows, expected = predictions(sh, sh.write("new.csv", [table[0], *changed]))
        answers = header.predict(header.inputs(rows))
        spread = [target["spread"] for target in model["targets"]]
        assert np.max(np.abs(answers - expected)[:2] / spread) < TOLERANCES["i16"]
        assert np.all(answers[2] == answers[3])


def test_a_column_of_six_decades_keeps_its_resolution(sh):
    draw = np.random.default_rng(0)
    size, other = 10 ** draw.uniform(-3, 3, 400), draw.normal(size=400)
    y = np.log(size) + np.sin(2 * other) + draw.normal(0, 0.05, 400)
    table = sh.write("t.csv", [["size", "other", "y"], *zip(size, other, y, strict=True)])
    sh.run("fit", table, "--effort", "quick", "-o", "m.json")
    check = sh.json("export", "m.json", "-o", "m.h", "--precision", "i16", "--check", table)
    assert check["largest_difference"] < 0.05
    assert check["model_error"] < 0.1
    assert check["error"] == pytest.approx(check["model_error"], rel=0.02)


@pytest.mark.parametrize("precision", ["f32", "i8"])
def test_check_scores_what_the_header_gives(sh, precision):
    generated.write_model(sh.folder / "m.json", classes=["a", "b", "c"], shops=True)
    header = export(sh, precision)
    names, *rows = (row[:-2] for row in generated.rows(400))
    # Far enough out for integers to saturate.
    for row in rows[::2]:
        row[names.index("plain")] = 1000
    target, *labels = [
        row[0] for row in sh.csv("predict", "m.json", sh.write("t.csv", [names, *rows]))
    ]
    table = [[*row, label] for row, label in zip([names, *rows], [target, *labels], strict=True)]
    cells, _ = predictions(sh, sh.write("t.csv", table))
    own = np.array(header.output_names)[header.predict(header.inputs(cells)).argmax(axis=1)]
    check = sh.json("export", "m.json", "-o", "m.h", "--precision", precision, "--check", "t.csv")
    assert check["changed_labels"] == np.sum(own != labels)
    assert (check["error"], check["model_error"]) == (check["changed_labels"] / 400, 0)


CONVERTER = """#include "model.h"
int main(void) {
  int32_t inputs[] = {model_input_from_int(0, 15), model_MISSING};
  if (inputs[0] != (int32_t)15 << model_INPUT_SHIFT_0 || model_outside_fixed(inputs)) return 1;
  inputs[0] = model_input_from_int(0, -30);
  if (inputs[0] != -((int32_t)30 << model_INPUT_SHIFT_0) || !model_outside_fixed(inputs)) return 2;
  if (model_input_from_int(0, 100000) != INT32_MAX) return 3;
  if (model_input_from_int(0, INT32_MIN) != -INT32_MAX) return 4;
  return model_input_from_int(1, 1 << 30) != 1 << (30 + model_INPUT_SHIFT_1);
}
"""


def test_whole_numbers_become_inputs_without_wrapping(sh):
    inputs = [
        {"name": "a", "offset": 0, "spread": 5, "range": [-20, 20]},
        {"name": "b", "offset": 0, "spread": 1e11, "range": [0, 1e12]},
    ]
    generated.write_model(sh.folder / "m.json", inputs=inputs)
    export(sh, "i16")
    (sh.folder / "main.c").write_text(CONVERTER)
    subprocess.run(["cc", "main.c"], cwd=sh.folder, check=True)
    sh.run(program=sh.folder / "a.out")


@pytest.mark.parametrize("precision", ["f32", "i8"])
def test_the_self_test_fails_if_the_arithmetic_is_wrong(sh, precision):
    generated.write_model(sh.folder / "m.json")
    assert export(sh, precision).host.self_test() == 0
    path = sh.folder / "model.h"
    right, wrong = ("2 * z", "z") if precision == "f32" else ("sum +=", "sum -=")
    path.write_text(path.read_text().replace(right, wrong))
    (sh.folder / "main.c").write_text(
        '#include "model.h"\nint main() { return model_self_test(); }'
    )
    subprocess.run(["cc", "main.c", "-lm"], cwd=sh.folder, check=True)
    sh.run(program=sh.folder / "a.out", status=1)


@pytest.mark.parametrize("precision", ["f32", "i16"])
def test_an_avr_holds_a_network_larger_than_its_ram_with_an_asinh_as_cpp_too(sh, precision):
    model = generated.write_model(sh.folder / "m.json", hidden=[40, 24], classes=["a", "b", "c"])
    header = export(sh, precision)
    rows, expected = predictions(sh, sh.write("new.csv", within_ranges(generated.rows(5), model)))
    inputs = header.board_inputs(header.inputs(rows))
    for language in ("c", "c++"):
        outputs = boards.on_avr(sh.folder, inputs, language)[:, 1:]
        assert np.allclose(outputs / (2**14 if precision == "i16" else 1), expected, atol=3e-3)


def test_float64_does_not_compile_where_a_double_has_32_bits(sh):
    generated.write_model(sh.folder / "m.json")
    sh.run("export", "m.json", "-o", "model.h", "--precision", "f64")
    build = ["avr-gcc", "-mmcu=atmega328p", "-fsyntax-only", "-x", "c", "model.h"]
    result = subprocess.run(build, cwd=sh.folder, capture_output=True, text=True, check=False)
    assert result.returncode != 0
    assert "needs_a_64_bit_double" in result.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"cascade": True}, "a cascade"),
        ({"activation": "radial"}, "radial units"),
        ({"activation": "sign"}, "sign units"),
    ],
)
def test_other_kinds_of_network_are_refused_by_name(sh, options, cause):
    generated.write_model(sh.folder / "m.json", **options)
    assert cause in sh.refusal("export", "m.json", "-o", "model.h", "--precision", "i8")
    assert not (sh.folder / "model.h").exists()


def test_huge_weights_and_onnx_are_refused(sh):
    model = generated.write_model(sh.folder / "m.json")
    assert "only for a C header" in sh.refusal(
        "export", "m.json", "-o", "m.onnx", "--precision", "i16"
    )
    model["layers"][0]["units"][0][1] = 1e12
    (sh.folder / "m.json").write_text(json.dumps(model))
    assert "too large for integers" in sh.refusal(
        "export", "m.json", "-o", "m.h", "--precision", "i16"
    )


@pytest.mark.parametrize(("centre", "width"), [(1e6, 50), (-23.02, 3e-4), (0, 1e-12), (5e20, 1e19)])
def test_columns_and_targets_of_any_magnitude(sh, centre, width):
    scaling = {"range": [centre - 3 * width, centre + 40 * width]}
    inputs = [
        {"name": "a", "offset": centre, "spread": 9 * width, **scaling},
        {
            "name": "b",
            "offset": 1,
            "spread": 1,
            "taming": {"centre": centre, "width": width},
            **scaling,
        },
    ]
    model = generated.write_model(sh.folder / "m.json", inputs=inputs)
    model["targets"][0] |= {"offset": centre, "spread": 100 * width}
    (sh.folder / "m.json").write_text(json.dumps(model))
    cells = np.random.default_rng(0).uniform(*scaling["range"], (100, 2)).astype(np.float32)
    rows, expected = predictions(sh, sh.write("new.csv", [["a", "b"], *cells.astype(float)]))
    header = export(sh, "i16")
    errors = np.abs(header.predict(header.inputs(rows)) - expected)
    assert np.all(errors < 0.01 * np.array([100 * width, 0.1]))


@pytest.mark.parametrize(("limit", "precision"), [(1400, "i8"), (8192, "f32")])
def test_a_fit_keeps_and_uses_its_flash(sh, limit, precision):
    table = sh.root / "examples/concrete.train.csv"
    options = ["--max-flash", limit, "--flash-precision", precision, "--effort", "quick"]
    fit = sh.json("fit", table, *options, "-o", "m.json")
    header = export(sh, precision)
    assert 0.8 * limit < header.firmware().flash_bytes <= header.said["flash_bytes"] <= limit
    assert fit["estimated_error"] < 0.8 * fit["linear_error"]


def test_a_flash_that_holds_nothing_is_refused(sh):
    assert "even a constant takes" in sh.refusal("fit", sh.wave(), "--max-flash", 50)
    assert "--max-flash" in sh.refusal("fit", sh.wave(), "--flash-precision", "i8")


def test_the_firmware_example(sh):
    table = sh.root / "examples/concrete.train.csv"
    sh.run("fit", table, "--max-flash", 2048, "-o", "m.json")
    header = export(sh, "i16")
    assert 1800 < header.firmware().flash_bytes <= 2048
    build = ["avr-gcc", "-mmcu=atmega328p", "-Os", "-std=c99", *boards.STRICT, "-I."]
    subprocess.run([*build, sh.root / "examples/firmware.c"], cwd=sh.folder, check=True)
    said = boards.simulate_avr(sh.folder, "a.out")
    mix = [header.input_names, [380, 95, 0, 228, 0, 932, "", 28]]
    _, expected = predictions(sh, sh.write("mix.csv", mix))
    assert "self-test passed" in said
    assert int(re.search(r"(\d+) MPa", said)[1]) == pytest.approx(expected.item(), abs=0.6)
