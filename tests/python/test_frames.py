import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from growmlp import GrowMLPClassifier, GrowMLPRegressor
from sklearn.ensemble import BaggingClassifier

QUICK = {"effort": "quick", "random_state": 0}
KINDS = {"pandas": lambda frame: frame, "polars": pl.from_pandas, "arrow": pa.table}


def table(rows=200):
    draw = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "a": draw.normal(size=rows).round(3),
            "count": pd.array([None, *draw.integers(0, 9, rows - 1)], "Int64"),
            "on": draw.random(rows) < 0.5,
            "code": pd.Categorical(draw.choice(["1", "2", "10"], rows)),
            "price": [f"${value:,.2f}" for value in draw.uniform(500, 3000, rows)],
            "wait": pd.to_timedelta(draw.integers(0, 200_000, rows), unit="s"),
            "when": pd.Timestamp("2024-01-01") + pd.to_timedelta(draw.integers(0, 9999, rows), "h"),
        }
    )
    y = X.a + X.on + (X.code == "2") + X.when.dt.hour / 9 + X.wait.dt.days + X["count"].fillna(0)
    return X, y.astype(float).round(3).rename("y")


@pytest.mark.parametrize("kind", KINDS)
def test_a_frame_gives_the_files_predictions_in_any_order_of_columns(sh, kind):
    X, y = table()
    X.assign(y=y).to_csv(sh.folder / "t.csv", index=False)
    sh.run("fit", "t.csv", "--categories", "code", "--effort", "quick", "-o", "m.json")
    expected = np.array(sh.csv("predict", "m.json", "t.csv")[1:], float).ravel()
    model = GrowMLPRegressor(**QUICK).fit(KINDS[kind](X), y)
    assert list(model.feature_names_in_) == list(X.columns)
    for other in KINDS.values():
        assert model.predict(other(X[X.columns[::-1]])) == pytest.approx(expected, rel=1e-9)
    assert model.feature_importances_[-1] > 0.02


@pytest.mark.parametrize("kind", KINDS)
def test_a_teacher_is_asked_in_the_frames_own_kind(kind):
    X, y = table()
    given = KINDS[kind](X[["a", "on", "code"]])

    def teacher(rows):
        assert type(rows) is type(given)
        return np.asarray(rows["a"]) + np.asarray(rows["on"], float)

    model = GrowMLPRegressor(teacher=teacher, **QUICK).fit(given, y)
    assert np.std(model.predict(given) - X.a - X.on) < 0.05


def test_intervals_periods_and_times_of_day():
    steps = np.arange(240)
    columns = {
        "band": (pd.cut(steps % 4, 4), steps % 4 == 2),
        "quarter": (pd.period_range("2020Q1", periods=4, freq="Q")[steps % 4], steps % 4 == 1),
        "clock": ([datetime.time(step % 24) for step in steps], steps % 24),
    }
    for name, (column, y) in columns.items():
        X = pd.DataFrame({name: column})
        assert GrowMLPRegressor(**QUICK).fit(X, 1.0 * y).score(X, 1.0 * y) > 0.99


def test_a_mask_and_marks_are_missing_values():
    X = np.random.default_rng(0).normal(size=(100, 2))
    y = X.sum(axis=1)
    hidden = X > 1.5
    expected = GrowMLPRegressor(**QUICK).fit(np.where(hidden, np.nan, X), y).predict(X[:5] / 9)
    masked = GrowMLPRegressor(**QUICK).fit(np.ma.array(X, mask=hidden), y)
    marked = GrowMLPRegressor(missing=[-999], **QUICK).fit(np.where(hidden, -999, X), y)
    assert masked.predict(X[:5] / 9) == pytest.approx(expected)
    assert marked.predict(X[:5] / 9) == pytest.approx(expected)


def test_names_behave_as_in_scikit_learn():
    X = np.random.default_rng(0).normal(size=(50, 2))
    frame, y = pd.DataFrame(X, columns=["0", "1"]), X[:, 0] + 3 * X[:, 1]
    model = GrowMLPRegressor(**QUICK).fit(frame, y)
    assert list(model.feature_names_in_) == ["0", "1"]
    assert model.predict(frame[["1", "0"]]) == pytest.approx(y, abs=1e-3)
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        assert model.predict(X) == pytest.approx(y, abs=1e-3)
    with pytest.warns(UserWarning, match="fitted without feature names"):
        model.fit(X, y).predict(frame)
    with pytest.raises(TypeError, match="string names"):
        model.fit(pd.DataFrame(X, columns=["a", 1]), y)


def test_the_papers_method_can_be_bagged():
    X = np.random.default_rng(0).normal(size=(120, 2))
    y = X[:, 0] * X[:, 1] > 0
    member = GrowMLPClassifier(method="iro", max_units=4)
    assert BaggingClassifier(member, 3, random_state=0).fit(X, y).score(X, y) > 0.9


@pytest.mark.parametrize("types", [("float64", "float32"), ("float32", "float64")])
def test_a_level_matches_across_float32_and_float64(types):
    nozzle = np.tile([0.1, 0.2, 0.7], 20)
    y = np.tile([0, 7.5, -3], 20)
    model = GrowMLPRegressor(max_units=0, random_state=0)
    model.fit(pd.DataFrame({"nozzle": pd.Categorical(nozzle.astype(types[0]))}), y)
    assert np.allclose(model.predict(pd.DataFrame({"nozzle": nozzle.astype(types[1])})), y)


def test_indexes_that_differ_get_a_warning():
    X = pd.DataFrame({"a": np.arange(30.0) % 7})
    with pytest.warns(UserWarning, match="The indexes of X and y differ"):
        GrowMLPRegressor(max_units=0).fit(X.sort_values("a"), X.a / 2)
