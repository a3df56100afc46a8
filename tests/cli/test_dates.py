"""A date as an instant: trends, gaps, zones, the order of day and month, and exports."""

import json
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import onnxruntime
import pytest
from exported_header import Header

QUICK = ["--effort", "quick", "--threads", 1, "-o", "m.json"]
START = datetime(2021, 3, 1)


def fields(sh):
    saved = json.loads((sh.folder / "m.json").read_text())
    return {field["name"]: field for field in saved.get("date_fields", [])}


def predicted(sh, rows):
    return np.array(sh.csv("predict", "m.json", sh.write("new.csv", rows))[1:], float).ravel()


def test_a_trend_carries_on_in_predictions_and_in_every_export(sh):
    days = np.random.default_rng(0).integers(0, 6, 60).tolist()
    rows = [[(START + timedelta(day)).date(), 0.5 + 2.25 * day] for day in days]
    sh.run("fit", sh.write("t.csv", [["day", "y"], *rows]), "--max-units", 0, *QUICK)
    assert list(fields(sh)) == ["day_elapsed"]
    assert predicted(sh, [["day"], ["2021-03-17"]]) == pytest.approx([36.5], abs=0.05)
    origin = (START - datetime(1970, 1, 1)).days
    later = np.array([[16]], np.float32)
    for precision in ["f32", "i16"]:
        header = Header(sh.bin / "growmlp", sh.folder / "m.json", precision, sh.folder)
        assert header.predict(later)[0, 0] == pytest.approx(36.5, abs=0.05)
        sh.run("export", "m.json", "-o", "m.h", "--precision", precision)
        assert f"#define m_ORIGIN_0 ({origin}L)" in (sh.folder / "m.h").read_text()
    sh.run("export", "m.json", "-o", "m.onnx")
    session = onnxruntime.InferenceSession(sh.folder / "m.onnx")
    assert session.run(None, {"inputs": later})[0][0, 0] == pytest.approx(36.5, abs=0.05)
    origins = session.get_modelmeta().custom_metadata_map["origins"]
    assert json.loads(origins) == {"day_elapsed": origin}


def test_a_gap_of_days_between_dates_that_span_years_is_learnt(sh):
    draw = np.random.default_rng(1)
    rows = [["ordered", "delivered", "y"]]
    for day, wait in draw.integers(0, [3000, 12], (500, 2)).tolist():
        dates = [(START + timedelta(each)).date() for each in (day, day + wait)]
        rows.append([*dates, abs(wait - 5) + draw.normal(0, 0.1)])
    rows[7][2] = ""
    test = sh.write("u.csv", [rows[0], *rows[400:]])
    assert sh.json("fit", sh.write("t.csv", rows[:400]), "--test", test, *QUICK)["test_error"] < 0.2
    assert fields(sh)["delivered_since_ordered"]["since"] == "ordered"
    assert '"ordered"' in sh.refusal("predict", "m.json", sh.write("v.csv", [r[1:] for r in rows]))


def test_another_zone_is_converted_and_daylight_saving_keeps_its_clock(sh):
    def zone(hours):
        return timezone(timedelta(hours=hours))

    hours = np.random.default_rng(2).integers(0, 24 * 100, 400).tolist()
    times = [START.replace(tzinfo=zone(-5)) + timedelta(hours=hour) for hour in hours]
    rows = [[time.isoformat(), np.cos(time.hour / 3.82) + time.weekday()] for time in times]
    sh.run("fit", sh.write("t.csv", [["at", "y"], *rows]), *QUICK)

    def answers(change):
        return predicted(sh, [["at"], *[[change(time).isoformat()] for time in times]])

    own = answers(lambda time: time)
    for other in [UTC, zone(9), zone(5.5), zone(-4.5), zone(-11)]:
        assert answers(lambda time, to=other: time.astimezone(to)) == pytest.approx(own, abs=1e-9)
    assert answers(lambda time: time.replace(tzinfo=None)) == pytest.approx(own, abs=1e-9)
    assert answers(lambda time: time.replace(tzinfo=zone(-4))) == pytest.approx(own, abs=0.01)


@pytest.mark.parametrize(
    ("form", "step", "day_first"),
    [("{m}/1/{y}", 1, False), ("01/{m:02}/{y}", 1, True), ("{m}/5/{y}", 3, False)],
)
def test_even_spacing_settles_whether_the_day_is_first(sh, form, step, day_first):
    months = [month for month in range(0, 72, step) if month != 30]
    rows = [[form.format(m=month % 12 + 1, y=2010 + month // 12), month / 7] for month in months]
    result = sh.run("fit", sh.write("t.csv", [["month", "y"], *rows]), "--max-units", 0, *QUICK)
    assert "--dates" not in result.stderr
    assert fields(sh)["month_elapsed"]["day_first"] == day_first


def test_dates_that_are_even_in_both_orders_stay_ambiguous(sh):
    rows = [[f"{month}/1/2020", month % 5, month / 7] for month in range(1, 13)]
    assert "--dates" in sh.run("fit", sh.write("t.csv", [["d", "x", "y"], *rows]), *QUICK).stderr


@pytest.mark.parametrize("options", [[], ["--order", "day"], ["--method", "iro"]])
def test_a_last_column_of_dates_is_not_the_target(sh, options):
    rows = [[i % 7, i % 7 / 3 + i % 2, (START + timedelta(i)).date()] for i in range(40)]
    table = sh.write("t.csv", [["x", "sales", "day"], *rows])
    sh.run("fit", table, *options, "--max-units", 1, "-o", "m.json")
    assert json.loads((sh.folder / "m.json").read_text())["targets"][0]["name"] == "sales"
