"""Units, loggers' prefixes and clocks, durations, and the advice on a word among numbers."""

import json

import numpy as np
import pytest

LINEAR = ["--max-units", 0, "--effort", "quick", "-o", "m.json"]
X = np.random.default_rng(0).permutation(np.arange(100, 3700, 60)).tolist()


def fit(sh, cells, *options):
    table = sh.write("t.csv", [["x", "y"], *zip(cells, np.divide(X, 7), strict=True)])
    summary = sh.json("fit", table, *LINEAR, *options)
    return summary, json.loads((sh.folder / "m.json").read_text())


def advice(sh, cells):
    return sh.refusal(
        "fit", sh.write("t.csv", [["x", "y"], *zip(cells, np.divide(X, 7), strict=True)])
    )


def prediction(sh, cell):
    return float(sh.csv("predict", "m.json", sh.write("new.csv", [["x"], [cell]]))[1][0])


@pytest.mark.parametrize(
    ("case", "most"), [("unit-suffix", 0.2), ("duration-input", 2), ("logger-clock", 0.25)]
)
def test_a_case_has_a_low_test_error(sh, case, most):
    stem = sh.root / "tests/cases" / case
    assert sh.json("fit", f"{stem}.csv", "--test", f"{stem}.test.csv")["test_error"] < most


@pytest.mark.parametrize(
    "case", ["serial-monitor.txt", "repeated-header.csv", "newline-in-number.csv"]
)
def test_a_case_is_read_exactly(sh, case):
    summary = sh.json("fit", sh.root / "tests/cases" / case)
    assert (summary["rows"], summary["estimated_error"] < 1e-6) == (60, True)


def test_the_model_keeps_its_unit(sh):
    summary, model = fit(sh, [f"{x} kW" for x in X])
    assert (summary["train_error"] < 1e-6, model["units"]) == (
        True,
        [{"column": "x", "unit": "kW"}],
    )
    assert prediction(sh, "700kW") == prediction(sh, 700) == pytest.approx(100)
    for cell in ("700 hp", "700 W", "$700"):
        assert 'in training it had "kW"' in sh.refusal(
            "predict", "m.json", sh.write("new.csv", [["x"], [cell]])
        )
    fit(sh, X)
    assert "it had none" in sh.refusal("predict", "m.json", sh.write("new.csv", [["x"], ["7 kW"]]))


@pytest.mark.parametrize("other", ["{} hp", "{}W", "{}"])
def test_mixed_units_are_refused_by_name(sh, other):
    said = advice(sh, [(other if i % 3 == 2 else "{} kW").format(x) for i, x in enumerate(X)])
    assert f'"{other.format(X[2])}" is in another unit' in said
    assert '"kW"' in said


@pytest.mark.parametrize(
    "levels",
    [
        ["P12", "P13", "P7"],
        ["area_code_415", "area_code_408"],
        ["1st", "2nd", "3rd"],
        ["6 months", "1 year", "2 years"],
        ["2 doors", "4 doors", "other"],
        ["16:9", "4:3", "3:1"],
        ["<=50K", ">50K"],
        [f"{row}{seat}" for row in range(1, 13) for seat in "AB"],
    ],
)
def test_codes_stay_levels(sh, levels):
    _, model = fit(sh, [levels[x * len(levels) // 3700] for x in X], "--keep", "x")
    assert all("range" not in each for each in model["inputs"])


def test_a_sorted_column_of_few_values_is_levels_whichever_come_first(sh):
    for cells in (["van"] * 20 + ["4 doors"] * 40, ["4 doors"] * 40 + ["van"] * 20):
        assert "level" in fit(sh, cells, "--keep", "x")[1]["inputs"][0]


def test_a_monitors_lines_need_no_header(sh):
    lines = [f"14:20:{i:02}.112 -> ax:{x} g\tt = {x / 7}" for i, x in enumerate(X)]
    (sh.folder / "t.txt").write_text("\n".join(["Starting up", *lines]))
    summary = sh.json("fit", "t.txt", *LINEAR)
    assert (summary["rows"], summary["train_error"] < 1e-6) == (60, True)


def test_a_heading_that_repeats_is_skipped(sh):
    heading = "Logger v2\nkind,x,y\n-,(mm),(N)\n"
    rows = [f"{'ab'[x % 7 % 2]},{x},{x / 7}\n" for x in X]
    (sh.folder / "t.csv").write_text("".join([heading, *rows[:40], "\ufeff", heading, *rows[40:]]))
    summary = sh.json("fit", "t.csv", *LINEAR)
    assert (summary["rows"], summary["train_error"] < 1e-6) == (60, True)


def duration(seconds):
    minutes = f"{seconds // 3600}:{seconds // 60 % 60:02}" if seconds >= 3600 else seconds // 60
    return f"{minutes}:{seconds % 60:02}"


def test_durations_are_seconds_whatever_the_new_rows_look_like(sh):
    fit(sh, [duration(x) for x in X])
    for cell in ("11:40", "0:11:40", 700):
        assert prediction(sh, cell) == pytest.approx(100)
    assert fit(sh, [f"0:{x // 100:02}.{x % 100:02}" for x in X])[0]["train_error"] < 1e-6
    assert "--missing=DNF" in advice(sh, ["DNF", *map(duration, X[1:])])


def test_a_last_column_of_durations_is_the_target_and_a_running_clock_is_not(sh):
    summary = sh.json("fit", sh.root / "tests/cases/duration-target.csv")
    assert (summary["task"], summary["estimated_error"] < 20) == ("regress", True)
    rows = [[x, x / 7, f"14:{i:02}:00"] for i, x in enumerate(X)]
    assert (
        '"y"'
        in sh.run("fit", sh.write("t.csv", [["x", "y", "at"], *rows]), *LINEAR).stdout.split("\n")[
            0
        ]
    )


def test_the_advice_suits_the_word(sh):
    mark = advice(sh, ["M" if i % 9 == 0 else x for i, x in enumerate(X)])
    assert ("--missing=M" in mark, "--categories" in mark) == (True, False)
    assert "--" not in advice(sh, [*X[:-1], "12O"])
    assert "--categories" in advice(sh, [["1", "2", "3", "more"][i % 4] for i in range(60)])
    names = sh.json("fit", sh.root / "tests/cases/names-and-numbers.csv", "-o", "m.json")
    assert names["columns"] == ["model"]
