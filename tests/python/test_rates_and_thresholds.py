import pickle

import growmlp
import numpy as np
import pandas as pd
import pytest
import sklearn
from growmlp import GrowMLPClassifier, GrowMLPRegressor
from sklearn.metrics import recall_score
from sklearn.model_selection import GroupKFold, TunedThresholdClassifierCV, cross_validate

QUICK = {"effort": "quick", "random_state": 0}


def counts(rows=600):
    draw = np.random.default_rng(0)
    X = pd.DataFrame(draw.normal(size=(rows, 2)), columns=["a", "b"])
    years = draw.uniform(0.5, 4, rows)
    return X, draw.poisson(years * np.exp(0.7 * X.a)), years


def rare(rows=600, slope=1.5):
    draw = np.random.default_rng(0)
    X = draw.normal(size=(rows, 3))
    return X, (draw.random(rows) < 1 / (1 + np.exp(3 - slope * X[:, 0]))).astype(int)


@pytest.mark.parametrize("form", [pd.DataFrame, np.asarray])
def test_an_exposure_comes_beside_x(tmp_path, form):
    frame, y, years = counts()
    X = form(frame)
    fitted = GrowMLPRegressor(loss="poisson", **QUICK).fit(X, y, exposure=years)
    fitted.save(tmp_path / "m.json")
    for model in [pickle.loads(pickle.dumps(fitted)), growmlp.load(tmp_path / "m.json")]:
        assert model.n_features_in_ == len(model.feature_importances_) == 2
        assert np.median(model.predict(X) / np.exp(0.7 * frame.a)) == pytest.approx(1, abs=0.1)
        totals = model.predict(X, exposure=years)
        assert totals == pytest.approx(model.predict(X) * years)
        assert model.score(X, y, exposure=years) > model.score(X, y) + 0.2
        baselines, shares = model.reasons(X, exposure=years)
        assert baselines + shares.sum(axis=1) == pytest.approx(totals)
        assert model.predict_interval(X, exposure=years).min() == 0
    with pytest.raises(ValueError, match="exposure has 5"):
        fitted.predict(X, exposure=years[:5])


def test_a_model_of_the_command_line_finds_its_exposure_in_x(sh):
    X, y, years = counts()
    X.insert(0, "years", years)
    X.assign(y=y).to_csv(sh.folder / "t.csv", index=False)
    sh.run("fit", "t.csv", "--exposure", "years", "--effort", "quick", "-o", "m.json")
    expected = [float(row[0]) for row in sh.csv("predict", "m.json", "t.csv")[1:]]
    model = growmlp.load(sh.folder / "m.json")
    assert model.predict(X) == pytest.approx(expected)
    assert model.predict(X.to_numpy()) == pytest.approx(expected)
    with pytest.raises(ValueError, match="in its place"):
        model.predict(X[["a", "b"]].to_numpy(), exposure=years)


def test_losses_take_their_parameters():
    X, y, _ = counts(200)
    for options, name in [
        ({}, "poisson"),
        ({"loss": "tweedie", "power": 1.2}, "tweedie:1.2"),
        ({"loss": "quantile", "quantile": 0.9}, "quantile:0.9"),
    ]:
        assert GrowMLPRegressor(**options, **QUICK).fit(X, y).summary_["loss"] == name


def test_several_targets_have_gaps_and_knowledge_of_their_own():
    X, _, _ = counts(200)
    y = pd.DataFrame({"p": X.a.where(X.index % 2 == 0), "q": -X.a.where(X.index % 2 == 1)})
    for known in [
        {"bounds": {"q": (None, 1)}, "monotonic_cst": {"p": {"a": 1}, "q": {"a": -1}}},
        {"bounds": [None, (None, 1)], "monotonic_cst": [[1, 0], [-1, 0]]},
    ]:
        with pytest.warns(UserWarning, match="beyond bounds"):
            model = GrowMLPRegressor(**known, **QUICK).fit(X, y)
        assert model.predict(X) == pytest.approx(np.c_[X.a, np.minimum(-X.a, 1)], abs=0.01)


def test_class_weights_and_thresholds_find_a_rare_class():
    X, y = rare()
    plain = recall_score(y, GrowMLPClassifier(**QUICK).fit(X, y).predict(X))
    for options in [
        {"class_weight": "balanced"},
        {"class_weight": {0: 1, 1: 10}},
        {"threshold": "balanced"},
    ]:
        model = GrowMLPClassifier(**options, **QUICK).fit(
            X[:500], y[:500], X_val=X[500:], y_val=y[500:]
        )
        assert recall_score(y, model.predict(X)) > plain + 0.25
    assert model.threshold_ < 0.3


@pytest.mark.filterwarnings("ignore:No input measurably")
def test_scikit_learn_tunes_the_threshold_of_a_faint_signal():
    X, y = rare(slope=0.1)
    assert (
        0
        < TunedThresholdClassifierCV(GrowMLPClassifier(**QUICK), cv=3).fit(X, y).best_threshold_
        < 0.5
    )


@pytest.mark.parametrize("options", [QUICK, {"method": "iro", "max_units": 2}])
def test_routing_gives_groups_to_the_splitter_and_to_the_fit(options):
    X, y, _ = counts(150)
    with sklearn.config_context(enable_metadata_routing=True):
        runs = cross_validate(
            GrowMLPRegressor(**options),
            X,
            y,
            cv=GroupKFold(2),
            params={"groups": np.arange(150) // 5},
            return_estimator=True,
        )
    assert runs["estimator"][0].summary_.get("validation", "groups") == "groups"
