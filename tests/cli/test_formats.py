"""Workbooks, Parquet, JSON, LIBSVM, ARFF's types, archives and folders."""

import datetime
import gzip
import io
import json
import re
import shutil
import struct
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import BIN

LINEAR = ["--max-units", 0, "--effort", "quick", "-o", "m.json"]
needs_parquet = pytest.mark.skipif(
    not (BIN.parent / "lib/libgrowmlp_parquet.so").exists(), reason="this build has no Parquet"
)


def model_of(sh, *arguments):
    sh.run("fit", *arguments, *LINEAR)
    return json.loads((sh.folder / "m.json").read_text())


def mixed(rows=80):
    draw = np.random.default_rng(0)
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(draw.integers(0, 40_000_000, rows), "s")
    table = pd.DataFrame({"when": days, "x": draw.normal(size=rows).round(3)})
    table["gap"] = np.where(draw.random(rows) < 0.2, np.nan, draw.random(rows).round(5))
    table["kind"] = draw.choice(["007", 'say "a", b', "grün", None], rows)
    table["on"] = draw.random(rows) < 0.5
    table["power"] = [f"{n} kW" for n in draw.integers(1, 200, rows)]
    table["y"] = (table.x + table.on + draw.normal(0, 0.1, rows)).round(4)
    return table


WRITERS = {
    "t.xlsx": lambda table, path: table.to_excel(path, index=False, startrow=2, startcol=1),
    "t.jsonl": lambda table, path: table.to_json(
        path, orient="records", lines=True, date_format="iso"
    ),
    "t.json.gz": lambda table, path: table.to_json(
        path, orient="records", indent=1, date_format="iso"
    ),
    "t.parquet": lambda table, path: table.set_axis(table.index[::-1].to_numpy() ** 2).to_parquet(
        path, row_group_size=30
    ),
    "indexed.parquet": lambda table, path: table.set_index("when").to_parquet(path),
}


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[needs_parquet] * ("parquet" in n)) for n in WRITERS]
)
def test_every_format_gives_the_model_of_the_csv(sh, name):
    mixed().to_csv(sh.folder / "t.csv", index=False)
    WRITERS[name](mixed(), sh.folder / name)
    keep = ["--keep", "gap,kind,power,when"]
    assert model_of(sh, name, *keep) == model_of(sh, "t.csv", *keep)
    assert sh.csv("predict", "m.json", name) == sh.csv("predict", "m.json", "t.csv")


@pytest.mark.parametrize(
    ("case", "rows"),
    [
        *[(name, 60) for name in ("workbook.xlsx", "records.jsonl", "plain.tar", "bench.lvm")],
        pytest.param("table.parquet", 60, marks=needs_parquet),
        ("sparse.svm", 80),
        ("by-class", 80),
    ],
)
def test_a_case_is_read_exactly(sh, case, rows):
    fit = sh.json("fit", sh.root / "tests/cases" / case)
    assert (fit["rows"], fit["estimated_error"] < 1e-6) == (rows, True)


def test_libsvm_may_lack_inputs_at_prediction(sh):
    cases = sh.root / "tests/cases"
    assert (
        sh.json("fit", cases / "dense.svm", "--test", cases / "dense.test.svm")["test_error"] < 0.08
    )
    model_of(sh, cases / "sparse.svm")
    (sh.folder / "short").write_text("0 1:0.5\n")
    (sh.folder / "long").write_text("0 1:0.5 2:0 3:0 4:0 5:0 9:3\n")
    assert sh.csv("predict", "m.json", "short") == sh.csv("predict", "m.json", "long")
    (sh.folder / "bad").write_text("1 1:0.5\n2 1:1\n3 2:1 1:1\n")
    assert "line 3: a line of LIBSVM" in sh.refusal("fit", "bad")


def workbook(sh, rows, formats=(), **properties):
    book = openpyxl.Workbook()
    for name, value in properties.items():
        setattr(book, name, value)
    for row in rows:
        book.active.append(row)
    for column, code in zip(book.active.columns, formats, strict=False):
        for cell in column:
            cell.number_format = code
    book.save(sh.folder / "t.xlsx")
    return "t.xlsx"


def edit_part(path, part, change):
    with zipfile.ZipFile(path) as old:
        parts = {name: old.read(name) for name in old.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name, contents in parts.items():
            new.writestr(name, change(contents) if name == part else contents)


@pytest.mark.parametrize("origin", [datetime.datetime(1899, 12, 30), datetime.datetime(1904, 1, 1)])
def test_a_cell_means_what_its_format_shows(sh, origin):
    draw = np.random.default_rng(0)
    header, typed, shown = ["day", "share", "lap", "kg", "y"], [], []
    for day, share, lap, kg in draw.integers(100, 3000, (40, 4)).tolist():
        date, y = datetime.date(2020, 1, 1) + datetime.timedelta(day), day + share + lap + kg
        typed.append([date, share / 1000, lap / 86400, kg / 1000, y])
        shown.append([date, f"{share / 10}%", f"{lap // 60}:{lap % 60:02}", kg / 1000, y])
    formats = ['[$-409]d" de "mmm\\-yy;@', "0.0%", "[mm]:ss", '[Red]0.0 "days"']
    book = workbook(sh, [header, *typed], formats, epoch=origin)
    assert model_of(sh, book) == model_of(sh, sh.write("t.csv", [header, *shown]))


def test_titles_may_stand_beside_the_table(sh):
    rows = [[None, None, x % 7, x % 5, x / 2] for x in range(20)]
    book = workbook(sh, [["Report"], ["Made by", "QA"], [], [None, None, "a", "b", "y"], *rows])
    assert model_of(sh, book)["columns"] == ["a", "b", "y"]


def test_a_formula_needs_its_saved_value(sh):
    book = workbook(sh, [["x", "y"], *([x, f"=2*A{x + 2}"] for x in range(20))])
    assert "cell B2 has a formula with no saved value" in sh.refusal("fit", book)
    sheet = "xl/worksheets/sheet1.xml"
    edit_part(sh.folder / book, sheet, lambda xml: re.sub(rb"<v ?/>|<v></v>", b"<v>0</v>", xml))
    assert "no saved value" in sh.refusal("fit", book)
    edit_part(
        sh.folder / book, sheet, lambda xml: re.sub(rb"A(\d+)</f><v>0", rb"A\1</f><v>\1.5", xml)
    )
    assert sh.json("fit", book, *LINEAR)["train_error"] < 1e-6


def test_the_sheet_is_the_first_that_shows_or_the_one_named(sh):
    book = openpyxl.Workbook()
    book.active.sheet_state = "hidden"
    for name in ("March", "Äpril"):
        sheet = book.create_sheet(name)
        for row in [["x", name], *([x, x / 2] for x in range(20))]:
            sheet.append(row)
    book.active = 1
    book.save(sh.folder / "t.xlsx")
    assert "--sheet chooses another" in sh.run("fit", "t.xlsx", *LINEAR).stderr
    assert model_of(sh, "t.xlsx")["columns"] == ["x", "March"]
    assert model_of(sh, "t.xlsx", "--sheet", "äpril")["columns"] == ["x", "Äpril"]
    assert 'The sheets are "Sheet", "March"' in sh.refusal("fit", "t.xlsx", "--sheet", "May")
    assert "the sheet is empty" in sh.refusal("fit", "t.xlsx", "--sheet", "Sheet")


def test_a_workbook_that_unpacks_too_far_is_refused(sh):
    book = workbook(sh, [["x", "y"], [1, 2]])
    sheet = "xl/worksheets/sheet1.xml"
    far = b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row></sheetData>'
    edit_part(sh.folder / book, sheet, lambda xml: xml.replace(b"</sheetData>", far))
    assert "expands past the limit" in sh.refusal("fit", book)
    edit_part(sh.folder / book, sheet, lambda _: b"<a>" + b"<b/>" * 20_000_000)
    assert "expands past the limit" in sh.refusal("fit", book)
    edit_part(sh.folder / book, sheet, lambda _: b'<!DOCTYPE a [<!ENTITY b "c">]><a/>')
    assert "DOCTYPE" in sh.refusal("fit", book)


@needs_parquet
def test_parquet_that_is_cut_or_unpacks_too_far_is_refused(sh):
    path = sh.folder / "t.parquet"
    zeros = pa.table({name: np.zeros(1_000_000, "int8") for name in "ab"})
    with pq.ParquetWriter(path, zeros.schema) as writer:
        for _ in range(40):
            writer.write_table(zeros)
    assert "expands past the limit" in sh.refusal("fit", path)
    path.write_bytes(path.read_bytes()[:-9])
    assert "cannot read it as Parquet" in sh.refusal("fit", path)


@needs_parquet
def test_parquets_other_types(sh):
    x = np.arange(40)
    columns = {
        "level": pa.array(["10", "20"] * 20).dictionary_encode(),
        "list": [[1]] * 40,
        "decimal": pa.array(x % 7 / 4).cast(pa.decimal128(9, 2)),
        "wait": pa.array(x % 5 * 1500, pa.duration("ms")),
        "small": pa.array(x % 3, pa.uint16()),
        "y": (x % 2 + x % 7 + x % 5 + x % 3) / 2,
    }
    pq.write_table(pa.table(columns), sh.folder / "t.parquet")
    assert '"list" is left out' in sh.run("fit", "t.parquet", *LINEAR).stderr
    inputs = {
        i["name"]: i.get("range", i.get("level")) for i in model_of(sh, "t.parquet")["inputs"]
    }
    assert inputs == {"level": "10", "decimal": [0, 1.5], "wait": [0, 6], "small": [0, 2]}


def test_a_build_without_parquet_says_how_to_get_it(sh):
    program = shutil.copy(BIN / "growmlp", sh.folder)
    assert "`make build` adds it" in sh.refusal(
        "fit", sh.root / "tests/cases/table.parquet", program=program
    )


def test_json_may_be_nested_and_lack_keys(sh):
    records = [{"g": {"x": i % 7, "v": [i % 3]}, "y": i % 7 + i % 3 / 2} for i in range(30)]
    records[5] = {"g": records[5]["g"], "note": float("nan"), "y": records[5]["y"]}
    (sh.folder / "t").write_text("\n".join(map(json.dumps, records)))
    assert model_of(sh, "t")["columns"] == ["g.x", "g.v.0", "note", "y"]


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return file.getvalue()


REFUSALS = {
    "line 2: this is not valid JSON": b'{"a": 1}\n{"a": x}\n{"a": 3}\n',
    "cut short": b'{"a": 1}\n{"a": 2',
    '"a" twice': b'{"a": 1, "a": 2}\n',
    'orient="records"': b'{"a": {"0": 1, "1": 2}, "b": {"0": 1, "1": 2}}',
    "not a list of records": b'{"n": 2, "data": [{"a": 1}, {"a": 2}]}',
    "each an object": b"[[1, 2], [3, 4]]",
    "old .xls": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    ".ods": zipped({"mimetype": "x", "content.xml": ""}),
    "Feather": b"ARROW1\0\0",
    "HDF5": b"\x89HDF\r\n",
    "pickle": gzip.compress(b"\x80\x05\x95"),
    "SQLite": b"SQLite format 3\0",
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refusal_names_the_format_or_the_fault(sh, cause):
    (sh.folder / "t").write_bytes(REFUSALS[cause])
    assert cause in sh.refusal("fit", "t")


def test_archives_of_other_programs(sh):
    plain = (sh.folder / sh.wave(rows=30)).read_bytes()
    book = (
        sh.folder / workbook(sh, pd.read_csv(io.BytesIO(plain), header=None).to_numpy().tolist())
    ).read_bytes()
    expected = model_of(sh, "wave.csv")
    for contents in (
        struct.pack("<II", 0x184D2A50, 4) + bytes(4) + pa.compress(plain, "zstd", asbytes=True),
        zipped({"Meßwerte.csv": plain, "__MACOSX/._Meßwerte.csv": b"\0\5"}),
        zipped({"t.xlsx": book}),
    ):
        (sh.folder / "t").write_bytes(contents)
        assert model_of(sh, "t") == expected


def test_arff_declares_types_and_date_formats(sh):
    attributes = ['day date "MM/dd/yy h a"', "zip string", "y integer"]
    head = "@relation r\n" + "".join(f"@attribute {each}\n" for each in attributes) + "@data\n"
    rows = [
        f'"{1 + i % 3:02}/0{1 + i % 2}/21 {1 + i % 4} PM",{100 + i % 2},{i % 2}\n'
        for i in range(36)
    ]
    (sh.folder / "t").write_text(head + "".join(rows))
    model = model_of(sh, "t", "--keep", "day,zip")
    inputs = {i["name"]: i.get("range", i.get("level")) for i in model["inputs"]}
    assert model["task"] == "regress"
    assert (inputs["zip"], inputs["day_hour"], inputs["day_day_of_year"]) == (
        "100",
        [13, 16],
        [1, 61],
    )
    (sh.folder / "t").write_text(head + '"2021-03-04",1,1\n')
    assert "does not follow the date format" in sh.refusal("fit", "t")


def test_several_files_are_one_table(sh):
    table = mixed().drop(columns="when")
    table.to_csv(sh.folder / "all.csv", index=False)
    (sh.folder / "parts").mkdir()
    table[:30].to_csv(sh.folder / "parts/2.csv", index=False)
    table[30:60].iloc[:, ::-1].to_csv(sh.folder / "parts/9.csv", index=False, sep=";", decimal=",")
    table[60:].to_excel(sh.folder / "parts/10.xlsx", index=False)
    (sh.folder / "parts/README.md").write_text("Notes")
    expected = model_of(sh, "all.csv")
    assert model_of(sh, "parts/2.csv", "parts/9.csv", "parts/10.xlsx") == expected
    assert model_of(sh, "parts", "--target", "y") == expected
    assert sh.csv("predict", "m.json", "parts") == sh.csv("predict", "m.json", "all.csv")
    assert "overwrite an input" in sh.refusal("fit", "parts", "-o", "parts/9.csv")
    table.assign(x=[*table.x[:-1], "1.5.2"]).to_csv(sh.folder / "bad.csv", index=False)
    assert 'bad.csv, line 81, column "x"' in sh.refusal("fit", "all.csv", "bad.csv")
    table.assign(power=table.power.str.replace("kW", "hp")).to_csv(
        sh.folder / "bad.csv", index=False
    )
    assert "another unit" in sh.refusal("fit", "all.csv", "bad.csv")
    assert "are not those of all.csv" in sh.refusal("fit", "all.csv", sh.wave())


def test_the_names_in_a_folder_are_its_classes(sh):
    draw = np.random.default_rng(0)
    for name, mean in {"0.5kg.csv": 0, "1.5kg.a.csv": 9, "007/x.csv": 18, "007/y.csv": 18}.items():
        (sh.folder / "d" / name).parent.mkdir(parents=True, exist_ok=True)
        sh.write(f"d/{name}", [["a", "b"], *draw.normal(mean, 1, (20, 2))])
    assert "is the name of its file or subfolder" in sh.run("fit", "d", *LINEAR).stderr
    score = sh.json("score", "m.json", "d")
    assert (sorted(score["classes"]), score["error"]) == (["0.5kg", "007", "1.5kg"], 0)
    assert 'no column "c"' in sh.refusal("fit", "d", "--target", "c")
