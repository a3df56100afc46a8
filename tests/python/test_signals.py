import pickle

import growmlp
import numpy as np
import pytest


def windows(seed, count=90):
    """Two channels of a wave, whose frequency is the target."""
    draw = np.random.default_rng(seed)
    cycles = draw.choice([0.05, 0.15, 0.3], count)
    phases = draw.uniform(0, 7, (count, 2, 1))
    waves = np.sin(2 * np.pi * cycles[:, None, None] * np.arange(48) + phases)
    return waves + draw.normal(0, 0.3, waves.shape), cycles


def test_the_classifier_takes_windows_of_channels(tmp_path):
    (X, y), (X_new, y_new) = windows(0), windows(1)
    model = growmlp.GrowMLPClassifier(effort="quick", class_weight="balanced", random_state=0)
    model.fit(X, y.astype(str), groups=np.arange(90) // 9)
    assert model.score(X_new, y_new.astype(str)) > 0.95
    assert model.n_features_in_ == 2
    assert len(model.feature_importances_) == len(model.window_features_)
    assert model.outside(0 * X_new).all()
    assert model.export(tmp_path / "m.h", "i16")["stream_bytes"] == 4 + 2 * 48 * 2
    model.save(tmp_path / "m.json")
    for copy in (growmlp.load(tmp_path / "m.json"), pickle.loads(pickle.dumps(model))):
        assert np.array_equal(copy.predict_proba(X_new), model.predict_proba(X_new))
    for wrong in (X_new[:, :, 1:], X_new[:, 0]):
        with pytest.raises(ValueError, match=r"not \(windows, 2, 48\)"):
            model.predict(wrong)


def test_the_regressor_takes_them_too():
    (X, y), (X_new, y_new) = windows(0), windows(1)
    model = growmlp.GrowMLPRegressor(effort="quick", random_state=0)
    assert model.fit(X, y, X_val=X_new, y_val=y_new).score(*windows(2)) > 0.95
    with pytest.raises(ValueError, match="fitted on a table"):
        model.fit(X[:, 0], y).predict(X)
