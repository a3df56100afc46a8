import io
import json
import resource

import numpy as np
import pytest


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


GOOD = b"a,b,y\n" + b"".join(b"%d,%d,%d.5\n" % (i, i * i, i) for i in range(20))
BAD_TABLES = [
    (GOOD + b"\n4,5\n", "t.csv, line 23, column 3: the row has 2 cells"),
    (GOOD + b"3,4,5,6\r\n", "t.csv, line 22, column 4: the row has 4 cells"),
    (b'a,y\n1,"p\nq"\n2,r\ndeep,r\n', 't.csv, line 5, column "a": "deep" is not a number'),
    (GOOD + b"1,2,lots\n", 't.csv, line 22, column "y": "lots" is not a number'),
    (GOOD + b"1_0,2,3\n", '"1_0" is not a number'),
    (GOOD + b"1,-inf,3\n", 't.csv, line 22, column "b": "-inf" is infinite'),
    (GOOD + b"1,2,Infinity\n", 't.csv, line 22, column "y": "Infinity" is infinite'),
    (b"a,y\n1,p\n2,p\n", 't.csv, column "y": every row has the class "p"'),
    (GOOD + b'2,"q\n3,r\n', "t.csv, line 22, column 2: a quote is never closed"),
    (GOOD + b'1,p"q,3\n', "t.csv, line 22, column 2: a quote is out of place"),
    (b"a,y\n1,caf\xe9\n2,b\n", "line 2, column 2: this is not UTF-8 text"),
    (b"PK\x03\x04\x14\x00", "t.csv: cannot unpack it"),
    (b"\xd0\xcf\x11\xe0\xa1\xb1", "an old .xls workbook"),
    (b"y\n1\n2\n", "at least one other column"),
    (b"a,y\n", "at least 2 rows"),
    (b"", "t.csv: the file is empty"),
    (npy(np.ones((9, 3)))[:-5], "truncated: it has 211 bytes for 9 x 3 numbers"),
    (npy(np.ones((9, 3)))[:40], "truncated within its header"),
    (npy(np.ones((9, 3), int)), "Save it with .astype(float)"),
    (npy(np.ones((2, 2, 2))), "rows by columns"),
    (npy(np.array([[1, 2.5], [np.inf, 3]])), 'row 2, column "0": "inf" is infinite'),
]


@pytest.mark.parametrize(("contents", "message"), BAD_TABLES, ids=[m for _, m in BAD_TABLES])
def test_a_bad_table_is_refused_by_place_and_the_old_model_stays(sh, contents, message):
    (sh.folder / "t.csv").write_bytes(contents)
    (sh.folder / "m.json").write_text("old")
    assert message in sh.refusal("fit", "t.csv", "-o", "m.json")
    assert (sh.folder / "m.json").read_text() == "old"
    assert sorted(path.name for path in sh.folder.iterdir()) == ["m.json", "t.csv"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit absent.csv", "absent.csv: cannot read: No such file"),
        ("fit .", "At least two are needed"),
        ("fit wave.csv --target z", 'no column "z". The columns are "a", "b", "y"'),
        ("fit wave.csv --target y --ignore y", "given twice"),
        ("fit wave.csv --target a,y --task classify", "one target column"),
        ("fit wave.csv -o ./wave.csv", "would overwrite an input"),
        ("fit wave.csv -o no/m.json", "no/m.json: cannot write"),
        ("fit wave.csv -o m.json --test absent.csv", "absent.csv"),
        ("fit wave.csv --checkpoint wave.csv", "would overwrite an input"),
        ("fit wave.csv -o m.json --checkpoint m.json", "would overwrite an input"),
        ("fit wave.csv --memory 300", "not a size such as 300M"),
        ("fit wave.csv --encoding runes", "iconv -l"),
        ("fit wave.csv --threads 0", "threads"),
        ("fit wave.csv --seed -1", "--seed"),
        ("fit wave.csv --device tpu", "--device"),
        ("fit", "DATA is required"),
        ("show wave.csv", "wave.csv: not a usable model"),
    ],
)
def test_bad_usage(sh, arguments, message):
    sh.wave(rows=20)
    assert message in sh.refusal(*arguments.split())
    assert not (sh.folder / "m.json").exists()


def limited(kind, amount):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (amount, amount))}


def cycle(count, row):
    return "x,y\n" + "".join(row.format(i % count) for i in range(3 * count))


PAST_A_LIMIT = {
    "at most 100000 columns": lambda: ("1," * 200_000 + "2\n") * 3,
    "over 1000 classes": lambda: cycle(1001, "1,c{}\n"),
    "over 2000 levels": lambda: cycle(2001, "c{0},{0}\n"),
    "over the limit of 16 MB": lambda: "x,y\n1,2\n" + "3" * 17_000_000,
    "Is a quote never closed": lambda: 'x,y\n1,2\n3,"4\n' + "5,6\n" * 4_100_000,
}


@pytest.mark.parametrize("message", PAST_A_LIMIT)
def test_past_a_limit_the_refusal_needs_little_memory(sh, message):
    (sh.folder / "t.csv").write_text(PAST_A_LIMIT[message]())
    # Only the default fit looks levels up.
    method = ["--method", "iro" if "levels" in message else "auto"]
    assert message in sh.refusal(
        "fit", "t.csv", *method, **limited(resource.RLIMIT_AS, 500_000_000)
    )


def test_over_a_million_levels_are_refused(sh):
    (sh.folder / "t.csv").write_text(
        "x,y\n" + "".join(f"c{i},{i % 7}.5\n" for i in range(1_000_001))
    )
    assert "over 1000000 levels" in sh.refusal("fit", "t.csv", "--keep", "x")


def test_too_large_a_model_file_is_refused(sh):
    with (sh.folder / "m.json").open("wb") as file:
        file.truncate(300_000_000)
    assert "over the limit of 256 MB" in sh.refusal("show", "m.json")


def test_a_large_allocation_is_estimated_first(sh):
    np.save(sh.folder / "t.npy", np.random.default_rng(0).random((500_000, 30), "float32"))
    refusal = sh.refusal("criterion", "t.npy", **limited(resource.RLIMIT_AS, 400_000_000))
    assert "would take about 0.6 GB of memory, and there is 0.4 GB" in refusal


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit wave.csv -o old", "old: cannot write: File too large"),
        ("predict m.json wave.csv -o old", "old: cannot write: File too large"),
        ("fit long.csv -o old", "cannot write a scratch file"),
        ("fit wave.csv -o old --checkpoint c.json", "c.json: cannot write"),
    ],
)
def test_a_full_disk_leaves_earlier_files_whole(sh, command, message):
    sh.run("fit", sh.wave(), "-o", "m.json")
    (sh.folder / "long.csv").write_text("x,y\n" + "1,2\n3,5\n" * 300_000)
    (sh.folder / "old").write_text("old")
    assert message in sh.refusal(*command.split(), **limited(resource.RLIMIT_FSIZE, 100))
    assert (sh.folder / "old").read_text() == "old"
    assert {path.name for path in sh.folder.iterdir()} == {"wave.csv", "long.csv", "m.json", "old"}


def test_a_diverging_step_keeps_the_last_good_network(sh):
    descent = ["fit", sh.wave(), "--method", "backprop", "--epochs"]
    start = sh.json(*descent, 1)["train_error"]
    assert sh.json(*descent, 500, "--rate", 1e6)["train_error"] <= start


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda m: m.update(version=4), "version 4, and this growmlp reads up to version 3"),
        (lambda m: m.pop("inputs"), "/inputs must be present"),
        (lambda m: m["inputs"].pop(), "/layers/0/units/0 must be a bias and 1 weights"),
        (lambda m: m["layers"][0]["units"][1].__setitem__(0, None), "/units/1/0 must be a number"),
        (lambda m: m["layers"][0].update(activation="cosine"), "a known activation"),
        (lambda m: m["classes"].append("more"), "an output layer of 4"),
    ],
)
def test_a_damaged_model_is_refused_by_place(sh, damage, message):
    model = json.loads((sh.root / "tests/models/v1-classes.json").read_text())
    damage(model)
    (sh.folder / "m.json").write_text(json.dumps(model))
    assert message in sh.refusal("predict", "m.json", sh.wave())


def test_a_truncated_model_is_refused_by_line(sh):
    lines = (sh.root / "tests/models/v1-classes.json").read_text().splitlines()
    (sh.folder / "m.json").write_text("\n".join(lines[:20]))
    assert "m.json: not a usable model: parse error at line 20, column" in sh.refusal(
        "show", "m.json"
    )


def test_a_label_that_occurs_once_gets_a_warning(sh):
    rows = [[i, "Up" if i == 7 else "up" if i > 4 else "down"] for i in range(10)]
    warnings = sh.run("fit", sh.write("t.csv", [["x", "y"], *rows])).stderr
    assert 'line 9, column "y": no other row has the class "Up"' in warnings
