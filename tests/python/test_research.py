"""Criteria and growth rules of one's own."""

import subprocess
import sys

import growmlp
import numpy as np
import pytest
from conftest import ROOT


def j1(T, C):
    A = np.linalg.solve(T, C)
    return np.sum(C * A), -A @ A.T, 2 * A


def problem():
    draw = np.random.default_rng(0)
    X = draw.normal(size=(300, 3))
    return X, np.digitize(X[:, 0] * X[:, 1], [-0.3, 0.3]), draw.normal(size=(6, 5, 4))


@pytest.mark.parametrize("device", ["cpu", "reference"])
def test_j1_in_numpy_is_the_built_in_one(device):
    built_in = growmlp.criterion(*problem(), task="classify")
    own = growmlp.criterion(*problem(), task="classify", criterion=j1, device=device)
    for mine, theirs in zip(own, built_in, strict=True):
        assert np.abs(mine - theirs).max() < 1e-10


@pytest.mark.parametrize("activation", ["tanh", "sine", "gelu"])
@pytest.mark.parametrize("name", ["j1", "j2", "j3", "wilks"])
def test_each_criterion_is_its_formula_and_has_its_gradient(name, activation):
    X, y, weights = problem()
    options = {"task": "classify", "criterion": name, "activation": activation}
    values, gradients = growmlp.criterion(X, y, weights, **options)
    z = weights[0, :, 0] + X @ weights[0, :, 1:].T
    gelu = z / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (z + 0.044715 * z**3)))
    H = {"tanh": np.tanh(z), "sine": np.sin(z), "gelu": gelu}[activation]
    T = np.cov(H.T, bias=True)
    B = T - sum(np.mean(y == c) * np.cov(H[y == c].T, bias=True) for c in range(3))
    ridged = T + 1e-6 * np.eye(5)
    expected = {
        "j1": np.trace(np.linalg.solve(T, B)),
        "j2": np.trace(B) - np.trace(T) / 100,
        "j3": np.trace(B) / np.trace(T),
        "wilks": np.linalg.slogdet(ridged)[1] - np.linalg.slogdet(ridged - B)[1],
    }
    assert values[0] == pytest.approx(expected[name], rel=1e-9)
    way = np.random.default_rng(1).normal(size=weights.shape)
    up, down = (growmlp.criterion(X, y, weights + h * way, **options)[0] for h in (1e-6, -1e-6))
    assert (up - down) / 2e-6 == pytest.approx((gradients * way).sum(axis=(1, 2)), abs=1e-7)


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        (lambda value, by_T, by_C: (value, by_T * 1.001, by_C), r"by T\[0, 0\]"),
        (lambda value, by_T, by_C: (value, by_T, by_C / 2), r"by C\[0, 0\]"),
        (lambda value, by_T, by_C: (value, by_T), "shapes"),
        (lambda value, by_T, by_C: (np.nan, by_T, by_C), "not finite"),
    ],
)
def test_the_checker_rejects_a_wrong_criterion_and_so_does_a_fit(wrong, cause):
    growmlp.check_criterion(j1)
    with pytest.raises(ValueError, match=cause):
        growmlp.check_criterion(lambda T, C: wrong(*j1(T, C)))
    model = growmlp.GrowMLPClassifier(method="iro", criterion=lambda T, C: wrong(*j1(T, C)))
    with pytest.raises(ValueError, match=cause):
        model.fit(*problem()[:2])


def test_a_criterions_own_exception_reaches_the_caller_from_any_thread():
    def broken(T, C):
        raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        growmlp.criterion(*problem(), task="classify", criterion=broken, n_threads=2)


def test_the_steps_of_growth_do_what_they_say():
    X, y, _ = problem()
    labels = np.array(["low", "mid", "high"])[y]
    growth = growmlp.Growth(X, labels, task="classify", criterion="wilks", random_state=0)
    layer = growth.start()
    for _ in range(5):
        best, second = growth.screen(layer, keep=2)
        grown = growth.add(layer, best)
        assert best.gain >= second.gain
        assert grown.criterion - layer.criterion == pytest.approx(best.gain, abs=1e-6)
        layer = growth.train([grown], evaluations=100)[0]
    assert [step.units for step in growth.history] == [1, 2, 3, 4, 5]
    assert growth.estimator(layer).score(X, labels) > 0.9

    smaller = growth.train(growth.drop(layer, 2) + growth.drop_weights(layer, 2))
    assert sorted(each.parameters for each in smaller) == [31, 31, 37, 37]
    assert {np.count_nonzero(each.weights) for each in smaller} == {16, 19}
    with pytest.raises(ValueError, match="3 weights"):
        growth.add(layer, [1, 2])
    with pytest.raises(ValueError, match="another growth"):
        growmlp.Growth(X, y, task="regress").drop(layer)


@pytest.mark.parametrize("name", ["own_criterion.py", "own_growth.py"])
def test_the_examples(name):
    path = ROOT / "examples" / name
    assert len(path.read_text().splitlines()) < 30
    assert float(subprocess.check_output([sys.executable, path], text=True).split()[1]) > 0.95
