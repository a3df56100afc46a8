import bz2
import gzip
import json
import lzma
import re
import zipfile

import pandas as pd
import pyarrow as pa
import pytest
from systems import BUILDS, GROWMLP, ROOT, run

WINDOWS = GROWMLP["windows"]
LINEAR = ["--max-units", 0, "--effort", "quick"]
TABLE = "温度,città,цена\r\n" + "".join(
    f"{i % 17},{'àb'[i % 2]},{i % 17 * 2 + i % 2 + i % 3 / 9}\r\n" for i in range(60)
)


def test_the_core_tests_pass(tmp_path):
    output = run("wine", BUILDS / "windows/bin/growmlp-tests.exe", cwd=tmp_path)
    assert int(re.search(r"PASSED  \] (\d+) tests", output)[1]) > 150


def test_it_chooses_the_kernels_that_linux_does():
    kernels = [
        re.search(r"cpu +(\w+)", run(*GROWMLP[s], "devices"))[1] for s in ("windows", "linux")
    ]
    assert kernels[0] == kernels[1]
    assert "agrees" in run(*WINDOWS, "devices", "--check")


def test_the_zip_needs_nothing_else(tmp_path):
    [package] = (BUILDS / "windows").glob("*.zip")
    zipfile.ZipFile(package).extractall(tmp_path)
    folder = tmp_path / package.stem
    files = list((folder / "bin").iterdir())
    assert {file.name for file in files} == {"growmlp.exe", "libgrowmlp.dll"}
    needed = re.findall(r"dll name: (\S+)", run("x86_64-w64-mingw32-objdump", "-p", *files).lower())
    assert "kernel32.dll" in needed
    assert [n for n in needed if not re.match(r"kernel32|msvcrt|advapi32|api-ms-win-core", n)] == []

    toolchain = ROOT / "cmake/platforms/windows.cmake"
    options = [f"-DCMAKE_PREFIX_PATH={folder}", "-DCMAKE_EXE_LINKER_FLAGS=-static"]
    run("cmake", "-S", ROOT / "examples", "-B", tmp_path, "--toolchain", toolchain, *options)
    run("cmake", "--build", tmp_path, "--target", "growmlp-fit-table")
    example = ["wine", tmp_path / "growmlp-fit-table.exe"]
    how = {"cwd": tmp_path, "env": {"WINEPATH": str(folder / "bin")}}
    iris = [ROOT / f"build/tables/iris.{part}.csv" for part in ("train", "test")]
    run(*example, *iris, "model.h", **how)
    assert "model_predict" in (tmp_path / "model.h").read_text()
    # An exception leaves the DLL whole.
    assert "absent.csv: cannot read" in run(*example, "absent.csv", "b", "c.h", status=1, **how)


def test_paths_and_names_may_be_in_any_script(tmp_path):
    folder = tmp_path / "δεδομένα 🌱"
    folder.mkdir()
    for part in (1, 2):
        (folder / f"表{part}.csv").write_bytes(TABLE.encode())
    fit = ["fit", f"{folder.name}\\*.csv", "--target", "цена", *LINEAR, "-o", "मॉडल.json"]
    assert "120 rows" in run(*WINDOWS, *fit, cwd=tmp_path)
    assert json.loads((tmp_path / "मॉडल.json").read_text())["columns"] == ["温度", "città", "цена"]
    predict = ["predict", "मॉडल.json", f"{folder.name}/表1.csv"]
    ours, theirs = (run(*GROWMLP[s], *predict, cwd=tmp_path) for s in ("windows", "linux"))
    assert "цена" in ours.split("\n")[0] == theirs.split("\n")[0]
    table = f"{folder.name}/表1.csv"
    for line in [
        ["fit", folder.name, "--target", "цена", "--checkpoint", "ж.json", "--report", "ж.html"],
        ["fit", table, "--from", "मॉडल.json", "--test", table],
        [*predict, "-o", "ж.csv"],
        ["export", "मॉडल.json", "-o", "ж.onnx", "--check", table],
        ["show", "मॉडल.json"],
    ]:
        run(*WINDOWS, *line, cwd=tmp_path)
    assert {file.suffix for file in tmp_path.glob("ж.*")} == {".json", ".html", ".csv", ".onnx"}
    assert "would overwrite" in run(*WINDOWS, *predict, "-o", "मॉडल.json", status=2, cwd=tmp_path)
    assert "нет.csv: cannot read" in run(*WINDOWS, "fit", "нет.csv", status=2)


def zipped(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("表.csv", TABLE)
        archive.writestr("__MACOSX/._表.csv", "note")


WRITERS = {
    "gzip": lambda path: path.write_bytes(gzip.compress(TABLE.encode())),
    "bzip2": lambda path: path.write_bytes(bz2.compress(TABLE.encode())),
    "xz": lambda path: path.write_bytes(lzma.compress(TABLE.encode())),
    "zstd": lambda path: path.write_bytes(pa.compress(TABLE.encode(), "zstd", asbytes=True)),
    "lz4": lambda path: path.write_bytes(pa.compress(TABLE.encode(), "lz4", asbytes=True)),
    "zip": zipped,
    "xlsx": lambda path: pd.read_csv(path.parent / "t.csv").to_excel(path, index=False),
    "utf-16": lambda path: path.write_bytes(TABLE.encode("utf-16")),
    "gbk": lambda path: path.write_bytes(TABLE.encode("gbk")),
}


@pytest.mark.parametrize("form", WRITERS)
def test_every_packing_and_encoding_is_read(tmp_path, form):
    (tmp_path / "t.csv").write_bytes(TABLE.encode())
    WRITERS[form](tmp_path / f"t.{form}")
    encoding = ["--encoding", form] if form in ("utf-16", "gbk") else []
    read = run(*WINDOWS, "criterion", f"t.{form}", *encoding, cwd=tmp_path)
    assert read == run(*GROWMLP["linux"], "criterion", "t.csv", cwd=tmp_path)


def test_standard_input_is_binary_and_is_never_overwritten(tmp_path):
    table = tmp_path / "t.csv"
    table.write_bytes(TABLE.encode())
    packed = gzip.compress(TABLE.encode() + b"".join(b"%d,b,1\r\n" % i for i in range(3000)))
    assert b"\x1a" in packed
    assert "3060 rows" in run(*WINDOWS, "fit", "-", *LINEAR, input=packed)
    # Wine's own shell, since a file that Linux opened is on no drive.
    redirected = ["wine", "cmd", "/c", "growmlp.exe fit - -o t.csv < t.csv"]
    how = {"cwd": tmp_path, "env": {"WINEPATH": str(BUILDS / "windows/bin")}}
    assert "would overwrite" in run(*redirected, status=2, **how)
    assert "would overwrite" in run(*WINDOWS, "fit", "t.csv", "-o", "T.CSV", status=2, cwd=tmp_path)
    assert table.read_bytes() == TABLE.encode()
