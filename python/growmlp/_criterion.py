from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.validation import column_or_1d

from . import _core, _options

Reals = NDArray[np.float64]
LayerCriterion = Callable[[Reals, Reals], tuple[Any, ArrayLike, ArrayLike]]
_Flat = Callable[[Reals, Reals, int, int], tuple[float, Reals, Reals]]


def _named(name: str, T: Reals, C: Reals) -> tuple[float, Reals, Reals]:
    value, by_T, by_C = _core.named_criterion(name, T, C)
    return value, by_T.reshape(T.shape), by_C.reshape(C.shape)


def _flat(function: LayerCriterion) -> _Flat:
    def call(T: Reals, C: Reals, signals: int, targets: int) -> tuple[float, Reals, Reals]:
        T, C = T.reshape(signals, signals), C.reshape(signals, targets)
        try:
            value, *derivatives = function(T, C)
        except np.linalg.LinAlgError:
            return np.nan, T, C
        arrays = [np.ascontiguousarray(each, np.float64) for each in derivatives]
        if [each.shape for each in arrays] != [T.shape, C.shape]:
            raise ValueError("A criterion returns its value, and arrays of the shapes of T and C.")
        return float(value), arrays[0], arrays[1]

    return call


def for_core(criterion: str | LayerCriterion) -> _Flat | None:
    """The criterion as a function of flat arrays, or None for J1, which the back ends have."""
    if callable(criterion):
        return _flat(criterion)
    return None if criterion == "j1" else _flat(partial(_named, str(criterion)))


def check_criterion(function: LayerCriterion, signals: int = 4, targets: int = 2) -> None:
    """Raises ValueError, naming an entry, unless the derivatives match finite differences.

    A criterion takes a layer's total scatter T, of shape (signals, signals), and its cross-scatter
    with the targets C, of shape (signals, targets). It returns the value to maximise, and that
    value's derivatives by T and by C.
    """
    with _options.python_errors():
        _core.check_criterion(_flat(function), signals, targets)


def criterion(
    X: ArrayLike,
    y: ArrayLike,
    weights: ArrayLike,
    *,
    task: str,
    activation: str = "tanh",
    ridge: float = 1e-12,
    precision: str = "f64",
    device: str = "cpu",
    n_threads: int | None = None,
    criterion: str | LayerCriterion = "j1",
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The criterion of many hidden layers at once, and its gradient.

    Parameters
    ----------
    X : array of shape (rows, inputs)
        Used as it is, with no scaling.
    y : array of shape (rows,), or (rows, targets) for regression
    weights : array of shape (members, units, 1 + inputs)
        Each unit's bias, then its weights.
    task : "classify" or "regress"
        For tr(T^-1 B), or the sum of the targets' R^2.
    activation : "tanh", "radial", "relu", "smooth-relu", "hard-tanh", "sine", "gelu" and so on
    ridge : float
        Added to the diagonal of the states' covariance T. "mixed" needs 1e-6 or more.
    precision : "f64" or "mixed"
    device : "cpu", "cuda", "cuda:N" or "reference"
    n_threads : int, by default all cores
    criterion : "j1", "j2", "j3", "wilks" or a function
        See `check_criterion`.

    Returns
    -------
    values : array of shape (members,)
        NaN for a member whose T cannot be factorised.
    gradients : array of the shape of `weights`
    """
    if task not in ("classify", "regress"):
        raise ValueError(f'task must be "classify" or "regress", not {task!r}.')
    inputs = check_array(X, dtype=np.float64, order="C", input_name="X")
    check_consistent_length(inputs, y)
    members = np.ascontiguousarray(weights, dtype=np.float64)
    if members.ndim != 3 or members.shape[2] != 1 + inputs.shape[1] or members.size == 0:
        raise ValueError(
            f"weights must have the shape (members, units, {1 + inputs.shape[1]}), "
            f"not {members.shape}."
        )
    if task == "classify":
        labels = column_or_1d(check_array(y, dtype=None, ensure_2d=False, input_name="y"))
        classes = np.unique(labels)
        if len(classes) < 2:
            raise ValueError("y must have at least two classes.")
        targets = labels[:, None] == (classes[1:] if len(classes) == 2 else classes)
    else:
        targets = check_array(y, ensure_2d=False, input_name="y").reshape(len(inputs), -1)
    with _options.python_errors():
        values, gradients = _core.criterion(
            inputs,
            np.ascontiguousarray(targets, dtype=np.float64),
            members,
            task == "classify",
            activation,
            ridge,
            precision,
            _options.hardware(device, n_threads),
            for_core(criterion),
        )
    return values, gradients.reshape(members.shape)
