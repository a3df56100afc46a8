"""Tables as spreadsheets, loggers and other programs save them."""

import bz2
import contextlib
import gzip
import io
import json
import lzma
import os
import signal
import subprocess
import tarfile
import time
import zipfile

import numpy as np
import pytest

LINEAR = ["--max-units", "0", "--effort", "quick"]
ROWS = [
    [p / 4, q / 2, p / 2 + q / 2] for p, q in zip(range(3, 33), [3, 1, 4, 1, 5, 9] * 5, strict=True)
]


def lines(separator=",", rows=ROWS):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


CLEAN = "p,q,out\n" + lines()


def fitted(sh, contents, *options, name="t.txt"):
    (sh.folder / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
    fit = sh.json("fit", name, *LINEAR, *options, "-o", "m.json")
    return fit, json.loads((sh.folder / "m.json").read_text())


@pytest.mark.parametrize(
    ("case", "options"),
    [
        ("comma-in-name.csv", ["--target", "Outlet, °C"]),
        ("comma-in-name.csv", ["--target", "Flow, l/s", "--increasing", "Outlet, °C"]),
        ("units-row.csv", []),
        ("hash-comments.txt", []),
        ("r-write-table.csv", []),
        ("blanks-then-tab.data", ["--target", "0"]),
        ("weka.arff", []),
        ("fann.train", []),
        ("currency-target.csv", []),
        ("space-thousands.csv", []),
        ("percent-levels.csv", []),
    ],
)
def test_each_case_gives_its_exact_law(sh, case, options):
    path = sh.root / "tests/cases" / case
    fit = sh.json("fit", path, *options, "-o", "m.json")
    assert (fit["task"], fit["rows"]) == ("regress", 200 if "percent" in case else 60)
    assert sh.json("score", "m.json", path)["error"] < 1e-6


def packed(kind):
    file = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("runs/t.csv", CLEAN)
            archive.writestr("__MACOSX/runs/._t.csv", "notes")
    else:
        with tarfile.open(fileobj=file, mode="w:gz") as archive:
            entry = tarfile.TarInfo("t.csv")
            entry.size = len(CLEAN)
            archive.addfile(entry, io.BytesIO(CLEAN.encode()))
    return file.getvalue()


LAYOUTS = {
    "comments above": '# A "first, try\n# site,shed,two\n\n' + CLEAN,
    "comments throughout": CLEAN.replace("\n1.0,", "\n# restart\n#9,9,9\n1.0,") + "# end\n",
    "matlab comments": "% run 4\n% p q out\n" + lines(" "),
    "commented header and units": "# made today\n# p,q,out\n# [m],[s],[kW]\n" + lines(),
    "units with a number": "p,q,out\nkPa,1,kW\n" + lines(),
    "units with gaps": "p,q,out\n,(l/s),-\n" + lines(),
    "logger": '"TOA5","shed","CR1000","4711","x"\n"p","q","out"\n"mV","",""\n"Smp","Avg","Avg"\n'
    + lines(),
    "logger as wide as its table": "TOA5,shed,4711\np,q,out\nmV,V,V\n" + lines(),
    "fence": "Here is the table:\n\n```csv\n" + CLEAN + "```\n\nHope it helps, really.\n",
    "markdown": "```\n| p | q | out |\n|---|--:|:---:|\n"
    + "".join(f"| {p} | {q} | {y} |\n" for p, q, y in ROWS)
    + "```",
    "blanks and tabs": "p q\tout\n"
    + "".join(f"{p}{' ' if p > 4 else chr(9)}{q} \t{y}\n" for p, q, y in ROWS),
    "arff": "@RELATION r\r\n@ATTRIBUTE p REAL\r\n@attribute\t'q' numeric\r\n"
    + "@attribute out real % kW\r\n@DATA\r\n" + lines(", "),
    "sparse arff": "@relation r\n@attribute p real\n@attribute q real\n@attribute out real\n@data\n"
    + "".join(f"{{0 {p}, 1 {q}, 2 {y}}}\n" for p, q, y in ROWS),
    "returns and then one newline": CLEAN.replace("\n", "\r") + "\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": packed("zip"),
    "tar": packed("tar"),
}  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_gives_the_clean_files_model(sh, layout):
    _, clean = fitted(sh, CLEAN)
    assert fitted(sh, LAYOUTS[layout])[1] == clean
    assert len(sh.csv("predict", "m.json", "t.txt")) == 1 + len(ROWS)


@pytest.mark.parametrize("name", ["# of rooms", '"# rooms"', "#", "% fat", "#rooms"])
def test_a_first_name_may_start_with_a_sign(sh, name):
    fit, model = fitted(sh, CLEAN.replace("p", name, 1))
    assert (fit["rows"], model["columns"]) == (len(ROWS), [name.strip('"'), "q", "out"])


def test_cells_that_start_with_a_sign_are_rows(sh):
    for first in (["#ff0000", "#00ff00"], ["#N/A", "2.5"], ["# 1", "# 2"]):
        rows = [[first[i % 2], *row] for i, row in enumerate(ROWS)]
        assert fitted(sh, "tag,p,q,out\n" + lines(rows=rows))[0]["rows"] == len(ROWS)


def test_a_second_line_of_names_is_skipped_aloud(sh):
    (sh.folder / "t.txt").write_text("Wells,Wells 2,Yield\n" + CLEAN)
    assert "line 2: this is skipped" in sh.run("fit", "t.txt", *LINEAR).stderr
    assert sh.run("fit", "t.txt", *LINEAR, "--skip", 1, "--target", "out").stderr == ""


def test_words_with_bars_split_at_commas(sh):
    _, model = fitted(sh, "tags,kind\n" + "a|b,x\nb|c,y\n" * 10)
    assert model["columns"] == ["tags", "kind"]


def test_arff_keeps_labels_of_digits_and_fann_has_several_targets(sh):
    head = "@relation r\n@attribute a {1,2,3}\n@attribute y {'it\\'s',b}\n@data\n"
    _, model = fitted(sh, head + "1,'it\\'s'\n2,b\n3,b\n?,b\n" * 5)
    assert [each.get("level") for each in model["inputs"]] == ["1", "2", "3", None]
    assert model["classes"] == ["b", "it's"]
    _, model = fitted(sh, "30 1 2\n" + "".join(f"{p}\n{q} {y}\n" for p, q, y in ROWS))
    assert [each["name"] for each in model["targets"]] == ["1", "2"]


def archive_of(*names):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name in names:
            archive.writestr(name, CLEAN)
    return file.getvalue()


REFUSALS = {
    "cannot unpack": gzip.compress(CLEAN.encode())[:-30],
    "expands past the limit": bz2.compress(b"1,2\n" * 250_000) * 70,
    "line is over the limit": gzip.compress(b"1" * 17_000_000),
    "several files": archive_of("a.csv", "b.csv"),
    "numpy.save": archive_of("X.npy", "y.npy"),
    "Excel": archive_of("[Content_Types].xml", "xl/workbook.xml"),
    "promises 9 rows": b"9 2 1\n1 2\n3\n4 5\n6\n",
    "line 5: the row does not": b"@relation r\n@attribute a real\n@attribute b real\n@data\n1\n",
    "several Markdown fences": f"```\n{CLEAN}```\n```\n{CLEAN}```\n".encode(),
}  # fmt: skip


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refusal_names_its_cause(sh, cause):
    (sh.folder / "t").write_bytes(REFUSALS[cause])
    assert cause in sh.refusal("fit", "t")


def test_arrays_as_other_programs_write_them(sh):
    values = np.array(ROWS)
    header = f"{{'descr': '=f8', 'fortran_order': False, 'shape': ({len(ROWS)}L, 3L), }}".encode()
    old = b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header + values.tobytes()
    np.savez_compressed(sh.folder / "one.npz", values)
    assert fitted(sh, old)[1] == fitted(sh, (sh.folder / "one.npz").read_bytes())[1]


def test_an_endless_line_on_a_pipe_is_refused(sh):
    with open("/dev/zero", "rb") as zeros:
        assert "over the limit" in sh.refusal("fit", "-", stdin=zeros, timeout=60)


def test_a_closed_standard_error_and_a_dash_for_output(sh):
    (sh.folder / "t.txt").write_text(lines())
    sh.run("fit", "t.txt", *LINEAR, "-o", "m.json", preexec_fn=lambda: os.close(2))
    assert len(sh.csv("predict", "m.json", "t.txt", "-o", "-")) == 1 + len(ROWS)
    assert not (sh.folder / "-").exists()


@pytest.mark.parametrize("fault", ["terminated", "cut short"])
def test_a_run_that_is_ended_leaves_no_file(sh, fault):
    np.save(sh.folder / "small.npy", ROWS)
    sh.run("fit", "small.npy", *LINEAR, "-o", "m.json")
    np.save(
        sh.folder / "large.npy", np.random.default_rng(0).uniform(1, 4, (6_000_000, 2)).astype("f4")
    )
    command = [sh.bin / "growmlp", "predict", "m.json", "large.npy", "--reasons", "-o", "out.csv"]
    with subprocess.Popen(command, cwd=sh.folder, stderr=subprocess.PIPE, text=True) as run:
        while run.poll() is None and not is_writing(sh):
            time.sleep(0.005)
        if fault == "terminated":
            run.terminate()
            assert run.wait() == -signal.SIGTERM
        else:
            os.truncate(sh.folder / "large.npy", 4096)
            assert "cut short" in run.stderr.read()
            assert run.wait() == 2
    assert sorted(path.name for path in sh.folder.iterdir()) == ["large.npy", "m.json", "small.npy"]


def is_writing(sh):
    with contextlib.suppress(FileNotFoundError):
        return any(path.stat().st_size for path in sh.folder.glob(".growmlp-*"))
    return False
