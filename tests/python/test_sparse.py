import numpy as np
import pytest
from growmlp import GrowMLPClassifier, GrowMLPRegressor
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

QUICK = {"effort": "quick", "random_state": 0}


def matrix():
    draw = np.random.default_rng(0)
    X = draw.normal(size=(300, 8)) * (draw.random((300, 8)) < 0.3)
    X[3, 0] = np.nan
    return X, X[:, 1] - abs(X[:, 4]) + draw.normal(0, 0.05, 300)


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_a_sparse_matrix_gives_the_dense_ones_model(kind):
    X, y = matrix()
    dense = GrowMLPRegressor(**QUICK).fit(X, y)
    model = GrowMLPRegressor(**QUICK).fit(kind(X), y)
    assert np.array_equal(model.predict(kind(X)), dense.predict(X))
    assert np.array_equal(model.reasons(kind(X))[1], dense.reasons(X)[1])


def test_repeated_entries_add_up_and_the_users_matrix_is_untouched():
    X, y = matrix()
    model = GrowMLPRegressor(**QUICK).fit(X, y)
    halves = sparse.csc_array(([1.0, 1.0], [0, 0], [0, 0, 2, 2, 2, 2, 2, 2, 2]), shape=(1, 8))
    assert model.predict(halves) == model.predict(2 * np.eye(8)[[1]])
    assert halves.nnz == 2


def test_a_teacher_is_asked_with_a_sparse_matrix():
    X, y = matrix()

    def teacher(rows):
        assert isinstance(rows, sparse.csr_array)
        return rows.toarray()[:, 1]

    model = GrowMLPRegressor(teacher=teacher, **QUICK).fit(sparse.csr_array(X), y)
    assert np.std(model.predict(X) - X[:, 1]) < 0.05


def test_texts_of_thousands_of_words():
    draw = np.random.default_rng(1)
    y = draw.integers(0, 2, 700)
    texts = [
        " ".join([*(f"w{k}" for k in draw.integers(0, 4000, 12)), f"tell{label}{draw.integers(4)}"])
        for label in y
    ]
    model = make_pipeline(TfidfVectorizer(), GrowMLPClassifier(**QUICK)).fit(texts[:500], y[:500])
    assert model.score(texts[500:], y[500:]) > 0.95
