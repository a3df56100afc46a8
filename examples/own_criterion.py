"""Grows a network on a criterion of one's own: Fisher's tr(W^-1 B), softened by a ridge on W."""

import growmlp
import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import make_moons

Matrix = NDArray[np.float64]


def fisher(T: Matrix, C: Matrix) -> tuple[float, Matrix, Matrix]:
    """T is the layer's total scatter, and B = CC' is the scatter between the classes."""
    W = T - C @ C.T + 0.01 * np.eye(len(T))
    A = np.linalg.solve(W, C)
    by_W = -A @ A.T
    return float(np.sum(C * A)), by_W, 2 * A - 2 * by_W @ C


growmlp.check_criterion(fisher)

X, y = make_moons(1000, noise=0.15, random_state=0)
model = growmlp.GrowMLPClassifier(method="iro", criterion=fisher, max_units=4, random_state=0)
model.fit(X[:500], y[:500])
print("accuracy", model.score(X[500:], y[500:]), "with layers", model.hidden_layer_sizes_)
