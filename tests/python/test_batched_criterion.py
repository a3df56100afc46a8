import growmlp
import numpy as np
import pytest


def by_the_formula(X, y, weights, task):
    states = np.tanh(weights[:, 0] + X @ weights[:, 1:].T)
    states -= states.mean(axis=0)
    if task == "regress":
        centred = y - y.mean(axis=0)
        return np.sum(1 - np.linalg.lstsq(states, centred)[1] / np.sum(centred**2, axis=0))
    means = np.array([states[y == label].mean(axis=0) for label in y])
    return np.trace(np.linalg.solve(states.T @ states, means.T @ means))


@pytest.mark.parametrize(("task", "width"), [("regress", 2), ("classify", 2), ("classify", 4)])
def test_values_and_gradients_match_the_formula(task, width):
    draw = np.random.default_rng(0)
    X = draw.normal(size=(80, 3))
    y = draw.normal(size=(80, width)) if task == "regress" else draw.integers(width, size=80)
    weights, direction = draw.normal(size=(2, 5, 4, 4))
    values, gradients = growmlp.criterion(X, y, weights, task=task)

    def expected(step):
        return np.array([by_the_formula(X, y, w, task) for w in weights + step * direction])

    np.testing.assert_allclose(values, expected(0), rtol=1e-9)
    slopes = (expected(1e-6) - expected(-1e-6)) / 2e-6
    np.testing.assert_allclose(np.sum(gradients * direction, axis=(1, 2)), slopes, rtol=1e-5)


def test_a_failed_member_is_nan_alone_and_a_wrong_shape_is_refused():
    X = np.arange(20.0).reshape(10, 2) / 10
    weights = np.ones((2, 1, 3))
    weights[0, 0, 1] = np.nan
    values, gradients = growmlp.criterion(X, X[:, 0], weights, task="regress")
    assert np.isnan(values).tolist() == np.isnan(gradients).all(axis=(1, 2)).tolist() == [1, 0]
    with pytest.raises(ValueError, match=r"\(members, units, 3\)"):
        growmlp.criterion(X, X[:, 0], weights[:, :, :2], task="regress")
