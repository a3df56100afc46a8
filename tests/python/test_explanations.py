import pickle

import numpy as np
import pandas as pd
import pytest
from growmlp import GrowMLPClassifier, GrowMLPRegressor

QUICK = {"effort": "quick", "random_state": 0}


def rows(count, seed):
    draw = np.random.default_rng(seed)
    X = pd.DataFrame({"a, b": draw.uniform(0, 2, count), "idle": 1.0, "c": draw.normal(size=count)})
    X["kind"] = draw.choice(["p", "q"], count)
    y = 3 * X["a, b"] ** 2 + np.sin(X.c) + (X.kind == "p") + draw.normal(0, 0.2, count)
    return X, y.rename("y")


@pytest.fixture(scope="module")
def model():
    known = {"monotonic_cst": {"a, b": 1}, "bounds": (-2, None)}
    return pickle.loads(pickle.dumps(GrowMLPRegressor(**known, **QUICK).fit(*rows(600, 0))))


def test_explanations_follow_the_features_and_match_the_command_line(sh, model):
    X, y = rows(1000, 1)
    baselines, shares = model.reasons(X[X.columns[::-1]])
    assert baselines + shares.sum(axis=1) == pytest.approx(model.predict(X))
    assert model.derivatives(X)[:, 0].min() >= 0
    assert not model.derivatives(X)[:, [1, 3]].any()
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert model.feature_importances_.argmax() == 0
    assert model.feature_importances_[1] == 0
    low, high = model.predict_interval(X, 0.9).T
    assert 0.85 < y.between(low, high).mean() < 0.95
    assert low.min() >= -2

    model.save(sh.folder / "m.json")
    X.to_csv(sh.folder / "new.csv", index=False)
    sh.run("predict", "m.json", "new.csv", "--reasons", "--interval", 0.9, "-o", "out.csv")
    said = pd.read_csv(sh.folder / "out.csv")
    assert said.y_low.to_numpy() == pytest.approx(low)
    assert said.reason_c.to_numpy() == pytest.approx(shares[:, 2])


def test_outside_and_strict(model):
    X, _ = rows(3, 2)
    X.loc[1, "a, b"], X.loc[2, "kind"] = 2.5, "new"
    assert model.outside(X).tolist() == [False, True, True]
    with pytest.raises(ValueError, match="level"):
        pickle.loads(pickle.dumps(model)).set_params(strict=True).predict(X)
    with pytest.raises(ValueError, match="level"):
        pickle.loads(pickle.dumps(model)).set_params(strict=True).predict_interval(X)
    with pytest.warns(UserWarning, match="level"):
        model.predict_interval(X.assign(**{"a, b": 0.0}))


def test_a_report_with_rows_and_without(tmp_path, model):
    model.report(tmp_path / "alone.html")
    model.report(tmp_path / "rows.html", *rows(50, 3))
    alone, with_rows = ((tmp_path / name).read_text() for name in ("alone.html", "rows.html"))
    assert all(part in alone for part in ("Held out", "Effects", "Input importance"))
    assert "Residuals in row order" in with_rows
    assert "Residuals in row order" not in alone


def test_several_targets_get_an_axis_of_their_own():
    X, y = rows(200, 0)
    X = X.drop(columns="kind").to_numpy()
    model = GrowMLPRegressor(monotonic_cst=[1, 0, 0], **QUICK).fit(X, np.c_[y, 2 * y])
    baselines, shares = model.reasons(X)
    assert baselines + shares.sum(axis=2) == pytest.approx(model.predict(X))
    assert model.derivatives(X).shape == (200, 2, 3)
    assert model.predict_interval(X).mean(axis=2) == pytest.approx(model.predict(X))


def test_validation_rows_are_judged_and_not_trained_on():
    X, y = rows(300, 0)
    X_val, y_val = rows(200, 1)
    model = GrowMLPRegressor(**QUICK).fit(X, y, X_val=X_val, y_val=y_val + 0.5)
    assert model.summary_["rows"] == 300
    assert model.summary_["estimated_error"] > 0.45
    assert np.std(model.predict(X_val) - y_val) < 0.3
    with pytest.raises(ValueError, match="together"):
        model.fit(X, y, X_val=X_val)


def test_order_cv_and_loss_reach_the_fit():
    X, y = rows(200, 0)
    model = GrowMLPRegressor(order="idle", cv=2, loss="relative", **QUICK).fit(X, 10**y)
    assert 0.3 < model.summary_["cv_error"] < 3
    assert model.predict(X).min() > 0


@pytest.mark.parametrize(
    "options", [{"monotonic_cst": [1]}, {"monotonic_cst": {"kind": 1}}, {"bounds": 0}]
)
def test_bad_knowledge_names_its_parameter(options):
    X, y = rows(40, 0)
    with pytest.raises(ValueError, match=next(iter(options))):
        GrowMLPClassifier(**options).fit(X, y > 4)
