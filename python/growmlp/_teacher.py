"""Lets the core question a teacher of the user's own, in the form that the user's data has."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._table import Table, spell


def _column_like(original: Any, rows: _core.Rows, name: str) -> Any:
    if original.dtype.kind in "fiu":
        numbers = rows.numbers(name)
        exact = isinstance(original.dtype, np.dtype) and (
            original.dtype.kind == "f" or np.array_equal(numbers, np.round(numbers))
        )
        return numbers.astype(original.dtype) if exact else numbers
    cells = {spell(cell): cell for cell in original}
    # A text that the column lacks is a made-up number.
    values = [cells[text] if text in cells else float(text or "nan") for text in rows.texts(name)]
    return np.array(values, dtype=object)


def _rows_like(X: Any, names: list[str], rows: _core.Rows) -> Any:
    if not hasattr(X, "iloc"):
        originals = np.asarray(X).T
        return np.column_stack(
            [_column_like(own, rows, name) for own, name in zip(originals, names, strict=True)]
        )
    made = {}
    for (label, own), name in zip(X.items(), names, strict=True):
        column = _column_like(own, rows, name)
        made[label] = type(own)(column, dtype=own.dtype if column.dtype == object else None)
    return type(X)(made)


def _probabilities(teacher: Any, X: Any, labels: list[str], wanted: list[str]) -> NDArray[Any]:
    """`labels` are those of `classes_`, and `wanted` those of the core's outputs."""
    if hasattr(teacher, "predict_proba"):
        answers = np.asarray(teacher.predict_proba(X))
        labels = [spell(label) for label in getattr(teacher, "classes_", [])] or labels
    else:
        answers = np.asarray(getattr(teacher, "predict", teacher)(X))
    if answers.ndim == 1 or answers.shape[1] == 1:
        texts = np.array([spell(label) for label in answers.ravel()])
        if unknown := set(texts.tolist()) - set(wanted):
            raise ValueError(
                f"The teacher answered {min(unknown)!r}, which is not a class of y. It must give "
                "each row's class, or a column of probabilities for each class."
            )
        return np.column_stack([texts == label for label in wanted])
    if answers.shape[1] != len(labels) or not set(wanted) <= set(labels):
        raise ValueError(f"The teacher must give a probability for each of the classes {wanted}.")
    return answers[:, [labels.index(label) for label in wanted]]


def questioner(
    teacher: Any, X: Any, table: Table, labels: list[str] | None
) -> Callable[[_core.Rows, list[str]], NDArray[np.float64]]:
    """A regressor has no `labels`."""
    if not callable(teacher) and not hasattr(teacher, "predict"):
        raise ValueError("teacher must be a function, or a fitted model with a predict method.")
    names = table.names[: np.shape(X)[1]]

    def ask(rows: _core.Rows, classes: list[str]) -> NDArray[np.float64]:
        made = _rows_like(X, names, rows)
        answers = (
            getattr(teacher, "predict", teacher)(made)
            if labels is None
            else _probabilities(teacher, made, labels, classes)
        )
        return np.ascontiguousarray(answers, dtype=np.float64).ravel()

    return ask
