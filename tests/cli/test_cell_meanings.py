"""Amounts, marks, identifiers, spellings and dates."""

import csv
import json
import unicodedata
from datetime import datetime, timedelta

import numpy as np
import onnxruntime
import pytest
from exported_header import Header

QUICK = ["--effort", "quick", "-o", "m.json"]
FIELDS = ["when_hour", "when_weekday", "when_day_of_year", "when_elapsed"]


@pytest.fixture
def cases(sh):
    return sh.root / "tests/cases"


def saved(sh):
    return json.loads((sh.folder / "m.json").read_text())


def inputs(sh):
    return list(dict.fromkeys(each["name"] for each in saved(sh)["inputs"]))


def predicted(sh, rows, *options):
    return sh.csv("predict", "m.json", sh.write("new.csv", rows), *options)[1:]


def test_amounts_in_two_currencies_are_refused(sh):
    sh.write("t.csv", [["price", "y"], *[[f"${i}.50", i / 3] for i in range(20)], ["€3.50", 1]])
    assert 'line 22, column "price": "€3.50" is in another unit' in sh.refusal("fit", "t.csv")


def test_an_older_models_levels_that_are_now_numbers_stay_levels(sh):
    sh.write("t.csv", [["rate", "y"], *[[f"{i % 3}%", [5.5, 1.5, 9.5][i % 3]] for i in range(30)]])
    sh.run("fit", "t.csv", "--categories", "rate", *QUICK)
    assert np.array(predicted(sh, [["rate"], ["1%"], ["2%"]]), float).ravel() == pytest.approx(
        [1.5, 9.5], abs=0.01
    )


@pytest.mark.parametrize("marks", ["--missing=-200,ERR", "--missing=ERR"])
def test_a_mark_is_missing_everywhere_whether_given_or_found(sh, cases, marks):
    fit = sh.json("fit", cases / "sentinel.csv", marks, "--test", cases / "clean.test.csv", *QUICK)
    assert fit["rows"] == 279
    assert fit["test_error"] < 0.15
    table = [["a", "b", "c"], ["", 1, 1], ["-200.00", 1, 1], ["ERR", 1, 1], [1, 1, 1]]
    empty, number, word, other = predicted(sh, table)
    assert empty == number == word != other

    sh.run("export", "m.json", "-o", "m.onnx")
    for precision in ["f32", "f64", "i16"]:
        header = Header(sh.bin / "growmlp", sh.folder / "m.json", precision, sh.folder)
        row = header.inputs([{"a": "-200", "b": "1", "c": "1"}])
        assert header.predict(row)[0, 0] == pytest.approx(float(empty[0]), abs=0.01)
        assert header.firmware().flash_bytes <= header.said["flash_bytes"]
    session = onnxruntime.InferenceSession(sh.folder / "m.onnx")
    assert session.run(None, {"inputs": row})[0][0, 0] == pytest.approx(float(empty[0]), abs=1e-4)


def test_a_spreadsheets_errors_are_missing_with_a_warning(sh, cases):
    assert (
        '"#DIV/0!" is a spreadsheet\'s error'
        in sh.run("fit", cases / "excel-error-cell.csv", *QUICK).stderr
    )
    marks = ["", "#VALUE!", "#NAME?", "#WERT!", "#¡REF!", "Err:502"]
    assert (
        len({row[0] for row in predicted(sh, [["p", "q"], *[[20, mark] for mark in marks]])}) == 1
    )


def test_row_numbers_are_left_out_only_under_an_identifiers_name(sh, cases):
    fit = sh.run(
        "fit", cases / "row-number.csv", "--test", cases / "row-number.test.csv", "--json", *QUICK
    )
    assert '"Id" is left out, since it counts the rows' in fit.stderr.replace("only ", "")
    assert json.loads(fit.stdout)["test_error"] < 0.12


def test_totals_are_refused_with_a_way_round_and_doubling_is_data(sh, cases):
    message = sh.refusal("fit", cases / "totals-row.csv")
    assert "line 62" in message
    assert "--keep-last-row" in message
    sh.run("fit", cases / "totals-row.csv", "--keep-last-row", *QUICK)
    sh.run("fit", sh.write("t.csv", [["x", "y"], *[[2**i, 3 * 2**i] for i in range(20)]]), *QUICK)


def test_truth_values_match_in_any_spelling(sh, cases):
    fit = sh.json(
        "fit", cases / "truth-values.csv", "--test", cases / "truth-values.test.csv", *QUICK
    )
    assert fit["test_error"] < 0.1
    spellings = ["True", "true", "T", "yes", "1", "WAHR"]
    rows = [["on", "a", "b", "c"], *[[on, 0, 0, 0] for on in [*spellings, "no"]]]
    *same, other = predicted(sh, rows, "--strict")
    assert same == same[:1] * len(spellings) != [other] * len(spellings)

    for written in (["TRUE", "false", "True", "FALSE"], [1, 0, 1, 0]):
        sh.write("t.csv", [["on", "y"], *[[on, 7.5 - i % 2] for i, on in enumerate(written * 8)]])
        sh.run("fit", "t.csv", *QUICK)
        assert len(saved(sh)["inputs"]) == 1
        assert float(predicted(sh, [["on"], ["true"]], "--strict")[0][0]) == pytest.approx(
            7.5, abs=0.01
        )


def test_normal_form_never_matters_and_case_does_not_at_prediction(sh):
    apart = unicodedata.normalize("NFD", "Zürich")
    towns = [("Zürich", 1.5), (apart, 1.5), ("Bern", 4.5), ("ab", 7.5), ("AB", 9.5)]
    sh.run(
        "fit",
        sh.write("t.csv", [["Städte", "Größe"], *towns * 8]),
        "--target",
        unicodedata.normalize("NFD", "Größe"),
        *QUICK,
    )
    assert len(saved(sh)["inputs"]) == 4
    rows = [[unicodedata.normalize("NFD", "STÄDTE")], [apart], ["ZÜRICH"], ["bern"], ["AB"]]
    assert np.array(predicted(sh, rows, "--strict"), float).ravel() == pytest.approx(
        [1.5, 1.5, 4.5, 9.5], abs=0.05
    )
    assert "level" in sh.refusal(
        "predict", "m.json", sh.write("u.csv", [["Städte"], ["Ab"]]), "--strict"
    )


def demand(when):
    season = np.cos(2 * np.pi * when.timetuple().tm_yday / 365)
    return np.sin(2 * np.pi * (when.hour + when.minute / 60) / 24) + (when.weekday() >= 5) + season


def moments(count, seed):
    minutes = np.random.default_rng(seed).integers(0, 2 * 365 * 1440, count)
    return [datetime(2022, 1, 1) + timedelta(minutes=int(each)) for each in minutes]


def test_dates_give_the_hour_weekday_and_season_in_any_form(sh):
    sh.write("t.csv", [["when", "y"], *[[when, demand(when)] for when in moments(1500, 0)]])
    assert sh.run("fit", "t.csv", "--order", "when", "--report", "r.html", *QUICK).stderr == ""
    assert [field["name"] for field in saved(sh)["date_fields"]] == FIELDS
    assert inputs(sh)[:3] == FIELDS[:3]
    later = [when + timedelta(days=1000) for when in moments(200, 1)]
    expected = predicted(sh, [["when"], *[[when] for when in later]])
    assert np.std(np.array(expected, float).ravel() - [demand(when) for when in later]) < 0.1
    forms = [
        "%Y-%m-%dT%H:%M:%S.000+02:00",
        "%d/%m/%Y %H:%M",
        "%m/%d/%y %I:%M %p",
        "%d.%m.%Y %H:%M",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%B %d, %Y, %H:%M",
    ]
    for form in forms:
        assert predicted(sh, [["when"], *[[when.strftime(form)] for when in later]]) == expected
    assert sh.csv("predict", "m.json", "new.csv", "--reasons")[0] == [
        "y",
        "baseline",
        "reason_when",
    ]

    header = Header(sh.bin / "growmlp", sh.folder / "m.json", "f64", sh.folder)
    when = later[0]
    fields = [when.hour + when.minute / 60, when.isoweekday(), when.timetuple().tm_yday]
    origin = datetime(1970, 1, 1) + timedelta(saved(sh)["date_fields"][3]["origin"])
    fields = [*fields, (when - origin) / timedelta(1)][: len(inputs(sh))]
    assert header.input_names == inputs(sh)
    assert header.predict(np.array([fields], float))[0, 0] == pytest.approx(float(expected[0][0]))

    assert "--dates" in sh.refusal(
        "predict", "m.json", sh.write("u.csv", [["when"], ["01/02/2024"]])
    )
    told = sh.csv("predict", "m.json", "u.csv", "--dates", "mdy")[1:]
    assert told == predicted(sh, [["when"], ["2024-01-02"]])
    assert "not a date" in sh.refusal("predict", "m.json", sh.write("u.csv", [["when"], [45123]]))


def test_dates_saved_as_numbers_get_a_warning(sh):
    sh.write("t.csv", [["Order date", "y"], *[[45000 + 3 * i, i / 7] for i in range(30)]])
    assert "Save it as dates" in sh.run("fit", "t.csv", *QUICK).stderr


def test_dates_that_could_have_either_order_name_the_option(sh):
    days = [datetime(2023, month, day) for month in range(1, 13) for day in range(1, 13)]
    rows = [[day.strftime("%d/%m/%Y"), np.cos(i), demand(day)] for i, day in enumerate(days)]
    sh.write("t.csv", [["day", "u", "y"], *rows])
    assert "--dates" in sh.run("fit", "t.csv", *QUICK).stderr
    assert "date_fields" not in saved(sh)
    assert sh.json("fit", "t.csv", "--dates", "dmy", "--shuffle", *QUICK)["train_error"] < 0.2
    with (sh.folder / "t.csv").open() as file:
        first = list(csv.reader(file))[:3]
    assert predicted(sh, first)[1] == predicted(sh, [["day", "u"], ["2023-01-02", rows[1][1]]])[0]
