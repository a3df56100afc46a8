import json

import pytest

BAD_TABLES = [
    (b"a,b,y\n1,2,3\n\n4,5\n", "t.csv, line 4, column 3: the row has 2 cells"),
    (b"a,y\r\n1,2\r\n3,4,5\r\n", "t.csv, line 3, column 3: the row has 3 cells"),
    (b'a,y\n1,"p\nq"\ndeep,r\n', 't.csv, line 4, column "a": "deep" is not a finite number'),
    (b"a,y\n1,2\n,3\n", 't.csv, line 3, column "a": the cell is empty'),
    (b"a,y\n1,2\ninf,3\n", 't.csv, line 3, column "a": "inf" is not a finite number'),
    (b"a,y\n1,2\n1_0,3\n", '"1_0" is not a finite number'),
    (b"a,y\n1,2.5\n2,NA\n3,4\n", 't.csv, line 3, column "y": "NA" is not a finite number'),
    (b"a,y\n1,p\n2,\n3,q\n", 't.csv, line 3, column "y": the label is empty'),
    (b"a,y\n1,p\n2,p\n", 't.csv, line 2, column "y": every row has the class "p"'),
    (b'a,y\n1,p\n2,"q\n3,r\n', "t.csv, line 3, column 2: a quote is never closed"),
    (b'a,y\n1,p"q\n', "t.csv, line 2, column 2: a quote is out of place"),
    (b"a,y\n1,caf\xe9\n2,b\n", 'line 2, column "y": the label is not UTF-8'),
    ("a,y\n1,2\n".encode("utf-16"), "not UTF-8"),
    (b"a;y\n1,5;2\n", "not separated by commas"),
    (b"1.5,2.5,p\n2,3,q\n", "must name the columns"),
    (b"a,a,y\n1,2,3\n4,5,6\n", 'columns 1 and 2 are both named "a"'),
    (b",a,y\n0,2,3\n1,5,6\n", "column 1: it has no name"),
    (b"y\n1\n2\n", "at least one other column"),
    (b"a,y\n", "at least 2 rows"),
    (b"", "t.csv: the file is empty"),
]


@pytest.mark.parametrize(("contents", "message"), BAD_TABLES)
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
        ("fit .", "Is a directory"),
        ("fit wave.csv --target z", 'no column "z". The columns are "a", "b", "y"'),
        ("fit wave.csv --target y --ignore y", "given twice"),
        ("fit wave.csv --target a,y --task classify", "one target column"),
        ("fit wave.csv -o ./wave.csv", "would overwrite an input"),
        ("fit wave.csv -o no/m.json", "no/m.json: cannot write"),
        ("fit wave.csv -o m.json --test absent.csv", "absent.csv"),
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


def test_an_unnamed_column_can_be_left_out(sh):
    table = sh.write("t.csv", [["", "x", "y"], *[[i, i / 3, i / 2] for i in range(9)]])
    assert sh.json("fit", table, "--ignore", "")["parameters"] == 2


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda m: m.update(version=2), "needs a later growmlp"),
        (lambda m: m.pop("inputs"), "/inputs must be present"),
        (lambda m: m["inputs"].pop(), "/layers/0/units/0 must be a bias and 1 weights"),
        (lambda m: m["layers"][0]["units"][1].__setitem__(0, None), "/units/1/0 must be a number"),
        (lambda m: m["layers"][0].update(activation="sine"), "a known activation"),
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
