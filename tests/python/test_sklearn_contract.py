import numpy as np
import pytest
from growmlp import GrowMLPClassifier, GrowMLPRegressor
from sklearn.datasets import load_diabetes, load_iris
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

EXPECTED_FAILURES = {
    f"check_sample_weight_equivalence_on_{kind}_data": (
        "A row of weight 2 falls into one minibatch, where two copies of it may fall into two."
    )
    for kind in ("dense", "sparse")
}


@pytest.mark.parametrize("kind", [GrowMLPClassifier, GrowMLPRegressor])
def test_check_estimator(kind):
    results = check_estimator(kind(), expected_failed_checks=EXPECTED_FAILURES, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert sum(result["status"] == "passed" for result in results) > 50


def test_a_grid_search_over_a_pipeline_in_two_processes():
    pipeline = make_pipeline(StandardScaler(), GrowMLPClassifier(random_state=0))
    grid = {"growmlpclassifier__max_parameters": [3, 100]}
    search = GridSearchCV(pipeline, grid, n_jobs=2, cv=3, error_score="raise")
    search.fit(*load_iris(return_X_y=True))
    assert search.best_params_ == {"growmlpclassifier__max_parameters": 100}
    assert search.best_score_ > 0.93


def test_cross_validation():
    scores = cross_val_score(GrowMLPRegressor(random_state=0), *load_diabetes(return_X_y=True))
    assert np.mean(scores) > 0.45
