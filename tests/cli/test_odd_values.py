"""Marks, outliers, NA as a level, copies of the target, and rows that must not vanish."""

import gzip
import json
import shutil

import numpy as np
import onnxruntime
import pytest
from exported_header import Header

LINEAR = ["--max-units", 0, "--effort", "quick", "--threads", 1, "-o", "m.json"]


def plane(rows=200, seed=0):
    a, b, noise = np.random.default_rng(seed).normal(size=(3, rows))
    return {"a": a, "b": b, "y": 20 + 3 * a - b + 0.1 * noise}


def write(sh, columns, name="t.csv"):
    return sh.write(name, [list(columns), *zip(*columns.values(), strict=True)])


def fit(sh, columns, *options):
    """The summary, with the warnings and the model's marks."""
    result = sh.run("fit", write(sh, columns), *(options or LINEAR), "--json")
    marks = json.loads((sh.folder / "m.json").read_text()).get("column_marks", [])
    found = [(mark["column"], mark["value"]) for mark in marks]
    return json.loads(result.stdout) | {"said": result.stderr, "marks": found}


def predicted(sh, rows):
    return np.array(sh.csv("predict", "m.json", sh.write("new.csv", rows))[1:], float).ravel()


@pytest.mark.parametrize("mark", [-9999, -999.9, -99, 9999, -8888, -32768, 65535, 9.9e37])
@pytest.mark.parametrize("column", ["b", "y"])
def test_a_single_mark_is_missing_and_is_said(sh, column, mark):
    table = plane()
    table[column][5] = mark
    result = fit(sh, table)
    assert result["marks"] == [(column, mark)]
    assert f'line 7, column "{column}"' in result["said"]
    assert result["rows"] == 200 - (column == "y")
    assert result["train_error"] < 0.15


@pytest.mark.parametrize("mark", [-200, 999])
def test_an_outage_marks_whole_rows_and_explains_nothing(sh, mark):
    table = plane()
    for values in table.values():
        values[40:46] = mark
    result = fit(sh, table)
    assert (result["rows"], result["marks"]) == (194, [(name, mark) for name in table])


def test_several_marks_in_a_column_and_keep(sh):
    table = plane()
    table["b"][:3] = [-9999, -8888, 999]
    assert fit(sh, table)["marks"] == [("b", -9999), ("b", -8888), ("b", 999)]
    kept = fit(sh, table, "--keep", "b", *LINEAR)
    assert (kept["marks"], kept["said"]) == ([], "")


def test_ordinary_ends_of_a_range_are_no_marks(sh):
    draw = np.random.default_rng(1)
    table = {
        "age": np.r_[99, 99, 99, draw.integers(18, 85, 197)],
        "price": np.r_[999, 999, 999, draw.integers(5, 400, 197)],
        "floor": draw.integers(-1, 30, 200),
        "sign": draw.choice([-1, 1], 200),
    }
    assert fit(sh, table | plane())["marks"] == []


def test_a_mark_blanks_only_its_own_column_in_exports_too(sh):
    table = plane()
    table["a"] = np.r_[-999, 1000 * table["a"][1:]]
    table["b"][10:15] = -999
    assert fit(sh, table)["marks"] == [("b", -999)]
    real, marked, empty = predicted(sh, [["a", "b"], [-999, 0], [-999, -999], [-999, ""]])
    assert (real, marked) == (pytest.approx(17, abs=0.1), empty)
    rows = np.array([[-999, 0], [-999, -999]], np.float32)
    for precision in ["f32", "i16"]:
        header = Header(sh.bin / "growmlp", sh.folder / "m.json", precision, sh.folder)
        assert header.predict(rows)[:, 0] == pytest.approx([real, marked], abs=0.01)
        assert header.firmware().flash_bytes <= header.said["flash_bytes"]
    sh.run("export", "m.json", "-o", "m.onnx")
    answers = onnxruntime.InferenceSession(sh.folder / "m.onnx").run(None, {"inputs": rows})[0]
    assert answers[:, 0] == pytest.approx([real, marked], abs=1e-4)


@pytest.mark.parametrize("method", [[], ["--method", "backprop"]])
def test_new_rows_bring_their_own_marks(sh, method):
    fit(sh, plane())
    shutil.move(sh.folder / "m.json", sh.folder / "old.json")
    table = plane(60, 1)
    table["y"] += 2
    table["y"][3], table["b"][9] = -9999, -999
    result = fit(sh, table, "--from", "old.json", *method, "-o", "m.json")
    assert (result["rows"], result["marks"]) == (59, [("b", -999), ("y", -9999)])
    assert result["train_error"] < 0.4


@pytest.mark.parametrize(
    ("targets", "cause", "rows"),
    [
        ([5000], None, 199),
        ([5000, 5200], None, 200),
        ([5000], (0, 1), 200),
        ([5000], ("dry", "flood"), 200),
        ([-500] * 4, (0, 1), 200),
        ([-500] * 4, None, 196),
    ],
)
def test_an_extreme_target_stays_if_it_recurs_or_is_explained(sh, targets, cause, rows):
    table = plane()
    table["y"][: len(targets)] = targets
    if cause:
        table = {"event": [cause[row < len(targets)] for row in range(200)]} | table
    assert fit(sh, table)["rows"] == rows


def test_an_odd_input_is_limited_unless_the_target_follows_it(sh):
    table = plane()
    table["b"][0] = 4321
    result = fit(sh, table)
    assert (result["rows"], "limited" in result["said"]) == (200, True)
    assert predicted(sh, [["a", "b"], [0, 1]]) == pytest.approx([19], abs=0.15)
    table["y"][0] = 20 + 3 * table["a"][0] - 4321
    result = fit(sh, table)
    assert result["rows"] == 200
    assert "far outside" not in result["said"]


def test_na_is_a_level_only_beside_empty_cells(sh):
    def answers(levels):
        rows = [[level, i % 2, y] for i in range(20) for level, y in levels.items()]
        sh.run("fit", sh.write("t.csv", [["land", "x", "y"], *rows]), *LINEAR)
        return predicted(sh, [["land", "x"], ["NA", 0], ["", 0]])

    assert answers({"NA": 9.5, "ZA": 1.5, "BW": 2.5}) == pytest.approx([9.5, 9.5], abs=0.01)
    assert answers({"": 4.5, "ZA": 1.5, "BW": 2.5}) == pytest.approx([4.5, 4.5], abs=0.01)
    assert answers({"NA": 9.5, "": 4.5, "ZA": 1.5}) == pytest.approx([9.5, 4.5], abs=0.01)
    for precision in ["f32", "i16"]:
        header = Header(sh.bin / "growmlp", sh.folder / "m.json", precision, sh.folder)
        rows = header.inputs([{"land": "NA", "x": "0"}, {"land": "", "x": "0"}])
        assert header.predict(rows)[:, 0] == pytest.approx([9.5, 4.5], abs=0.01)
    sh.run("export", "m.json", "-o", "m.onnx")
    session = onnxruntime.InferenceSession(sh.folder / "m.onnx")
    feed = {"categories": np.array([["NA"], [""]]), "inputs": np.zeros((2, 1), np.float32)}
    results = session.run(None, {each.name: feed[each.name] for each in session.get_inputs()})
    assert results[0][:, 0] == pytest.approx([9.5, 4.5], abs=0.01)


def test_a_copy_of_the_target_is_named(sh):
    table = plane()
    said = fit(sh, {"f": np.round(32 - 1.8 * table["y"], 3), "near": table["a"]} | table)["said"]
    assert said.count("is a copy") == said.count('"f" is a copy') == 1
    kind = np.arange(200) % 3
    copies = {"code": np.array([7, 2, 5])[kind], "word": np.array(list("pqr"))[kind]}
    said = fit(sh, copies | {"coarse": kind // 2, "y": np.array(list("ABC"))[kind]})["said"]
    named = [f'"{name}" is a copy' in said for name in ("code", "word", "coarse")]
    assert named == [True, True, False]


def test_a_row_that_starts_with_a_hash_is_data_or_is_skipped_aloud(sh):
    table = {"order": [f"#{i}" if i % 10 == 3 else i % 7 for i in range(200)]} | plane()
    assert fit(sh, table, "--ignore", "order", *LINEAR)["rows"] == 200
    rows = [["order", "a", "b"], [1, 0, 0], ["#2", 1, 0], ["# a note"], [3, 0, 0], [4, 0, 0]]
    assert predicted(sh, rows) == pytest.approx([20, 23, 20, 20], abs=0.1)
    used = sh.write("u.csv", [["a", "b"], [1, 0], ["#2", 0], [3, 0], [1, 1]])
    assert "line 3: this is skipped as a comment" in sh.run("predict", "m.json", used).stderr


def test_every_member_of_a_gzip_file_must_match_its_checksum(sh):
    text = (sh.folder / write(sh, plane())).read_bytes()
    members = [gzip.compress(part) for part in (text[:999], text[999:])]
    (sh.folder / "t.gz").write_bytes(b"".join(members))
    assert sh.json("fit", "t.gz", *LINEAR)["rows"] == 200
    for place in (len(members[0]) - 6, -6):
        damaged = bytearray(b"".join(members))
        damaged[place] ^= 1
        (sh.folder / "t.gz").write_bytes(damaged)
        assert "checksum" in sh.refusal("fit", "t.gz", *LINEAR)


def test_a_version_2_checkpoint_opens_although_its_table_is_now_read_differently(sh):
    """The table has a mark, outliers, NA, times with an offset and evenly spaced months."""
    folder = sh.root / "tests/models"
    shutil.copy(folder / "v2-checkpoint-odd.json", sh.folder / "c.json")
    options = ["--effort", "quick", "--max-units", 0, "--checkpoint", "c.json"]
    lines = (folder / "v2-checkpoint-odd.csv").read_text().splitlines(keepends=True)
    (sh.folder / "fewer.csv").write_text("".join(lines[:-1]))
    assert "other data" in sh.refusal("fit", "fewer.csv", *options)
    for _ in range(2):
        sh.run("fit", folder / "v2-checkpoint-odd.csv", *options)
        assert json.loads((sh.folder / "c.json").read_text())["version"] == 3
