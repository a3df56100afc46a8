"""The command as a wheel holds it: a Python module, with Parquet from pyarrow."""

import datetime
import decimal
import json
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import BIN

LINEAR = ["--max-units", 0, "--effort", "quick"]


def command(sh, *words, before="pass"):
    program = f"import sys; {before}; from growmlp.__main__ import main; sys.exit(main())"
    line = [sys.executable, "-c", program, *map(str, words)]
    return subprocess.run(line, cwd=sh.folder, capture_output=True, text=True, check=False)


def test_it_fits_with_no_other_package(sh):
    blocked = "sys.modules.update(numpy=None, sklearn=None, pyarrow=None)"
    table = sh.wave("波.csv")
    result = command(sh, "fit", table, "--effort", "quick", "--json", before=blocked)
    assert json.loads(result.stdout)["train_error"] < 0.1
    result = command(sh, "fit", sh.root / "tests/cases/table.parquet", before=blocked)
    assert result.returncode == 2
    assert "`pip install pyarrow`" in result.stderr


@pytest.mark.skipif(not (BIN / "../lib/libgrowmlp_parquet.so").exists(), reason="no plug-in")
def test_pyarrow_and_the_plug_in_read_every_type_alike(sh):
    x = np.random.default_rng(0).integers(0, 1000, 30_000)
    gaps = x % 11 == 0
    seconds = 1_700_000_000 + x * 40_000
    columns = {
        "double": pa.array(x / 7, mask=gaps),
        "float": (x % 13 / 3).astype("float32"),
        "small": pa.array(x % 17, pa.uint16(), mask=gaps),
        "code": pa.array(2**60 * (x % 2) + x % 3, mask=gaps),
        "text": pa.array(np.array(["a ", "é", "b"])[x % 3], mask=gaps),
        "level": pa.array(np.array(["10", "20"])[x // 3 % 2], mask=gaps).dictionary_encode(),
        "flag": pa.array(x % 5 == 0, mask=gaps),
        "decimal": [decimal.Decimal(int(each % 19)) / 4 for each in x],
        "wait": pa.array(x % 23 * 1500, pa.duration("ms")),
        "day": pa.array(x.astype("int32") + 19_000).cast(pa.date32()),
        "clock": [datetime.time(each % 24, each % 60) for each in x],
        "local": pa.array(seconds * 1000, pa.timestamp("ms")),
        "zoned": pa.array(seconds * 10**6 + 5, pa.timestamp("us", "Asia/Tokyo"), mask=gaps),
        "nothing": pa.nulls(len(x)),
        "list": [[1]] * len(x),
        "y": np.sin(x),
    }
    pq.write_table(pa.table(columns), sh.folder / "t.parquet", row_group_size=20_000)
    fit = ["fit", "t.parquet", *LINEAR, "--quiet", "-o"]
    assert command(sh, *fit, "ours.json").stderr == sh.run(*fit, "theirs.json").stderr
    ours, theirs = (json.loads((sh.folder / f"{n}.json").read_text()) for n in ("ours", "theirs"))
    for mine, other in zip(ours["inputs"], theirs["inputs"], strict=True):
        assert mine == other
    predict = ["predict", "theirs.json", "t.parquet"]
    assert command(sh, *predict).stdout.split() == sh.run(*predict).stdout.split()


def test_damaged_parquet_is_refused(sh):
    whole = (sh.root / "tests/cases/table.parquet").read_bytes()
    for damaged in (whole[:-9], whole[:4] + bytes(60) + whole[64:]):
        (sh.folder / "t.parquet").write_bytes(damaged)
        result = command(sh, "fit", "t.parquet")
        assert result.returncode == 2
        assert "t.parquet: cannot read it as Parquet" in result.stderr
