import numpy as np
import pandas as pd
import pytest
from growmlp import GrowMLPClassifier, GrowMLPRegressor
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.neighbors import KNeighborsClassifier

QUICK = {"effort": "quick", "random_state": 0}


def test_a_function_is_imitated_and_y_is_not():
    draw = np.random.default_rng(0)
    X, new = draw.uniform(-1, 1, (2, 150, 2))

    def simulator(rows):
        return np.sin(3 * rows[:, 0]) * rows[:, 1]

    model = GrowMLPRegressor(teacher=simulator, **QUICK).fit(X, np.zeros(len(X)))
    error = np.sqrt(np.mean((model.predict(new) - simulator(new)) ** 2))
    assert error < 0.03
    assert model.summary_["teacher_gap"] == pytest.approx(error, abs=0.02)
    assert not {"estimated_error", "teacher_error"} & model.summary_.keys()


def test_the_teacher_gets_frames_like_the_one_given():
    draw = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "id": [f"row {i}" for i in range(200)],
            "size": draw.integers(100, size=200),
            "kind": pd.Categorical(draw.choice([3, 5], 200)),
            "on": draw.random(200) < 0.5,
        }
    )

    def rule(rows):
        assert rows.dtypes.to_dict() == X.dtypes.to_dict()
        return np.where((rows["size"] > 10 * rows["kind"].astype(int)) & rows["on"], "yes", "no")

    with pytest.warns(UserWarning, match="identifier"):
        model = GrowMLPClassifier(teacher=rule, **QUICK).fit(X, rule(X)[::-1])
    assert np.mean(model.predict(X) == rule(X)) > 0.98


def test_a_frozen_models_probabilities_are_matched_by_class():
    draw = np.random.default_rng(0)
    X, new = draw.normal(size=(2, 300, 2))
    y = np.array(["10", "9", "b"])[(X[:, 0] > 0) * (1 + (X[:, 1] > 0))]
    neighbours = KNeighborsClassifier(9).fit(X, y)
    student = clone(
        GrowMLPClassifier(teacher=FrozenEstimator(neighbours), max_parameters=100, **QUICK)
    )
    assert student.fit(X, y).n_parameters_ <= 100
    assert np.abs(student.predict_proba(new) - neighbours.predict_proba(new)).mean() < 0.04


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"teacher": lambda rows: rows}, "not 1 for each"),
        ({"teacher": lambda rows: rows[:, 0] * np.nan}, "not a finite number"),
        ({"teacher": 3}, "must be a function"),
        ({"teacher": abs, "method": "iro"}, "only with method auto"),
    ],
)
def test_a_teacher_that_cannot_serve_is_refused(options, message):
    X = np.random.default_rng(0).normal(size=(30, 2))
    with pytest.raises(ValueError, match=message):
        GrowMLPRegressor(**options).fit(X, X[:, 0])


def test_max_inputs_keeps_the_columns_that_the_teacher_reads():
    X = np.random.default_rng(0).normal(size=(200, 6))
    model = GrowMLPRegressor(
        teacher=lambda rows: rows[:, 1] - rows[:, 4], method_options={"max_inputs": 2}, **QUICK
    ).fit(X, X[:, 0] + X[:, 2])
    assert np.std(model.predict(X) - X[:, 1] + X[:, 4]) < 0.05


def test_a_flash_limit_that_nothing_fits_is_refused():
    X = np.random.default_rng(0).normal(size=(50, 2))
    with pytest.raises(ValueError, match="even a constant"):
        GrowMLPRegressor(teacher=lambda rows: rows[:, 0], max_flash=20, **QUICK).fit(X, X[:, 0])
