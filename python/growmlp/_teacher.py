"""Calls a user's teacher for the core, with rows in the same form as the user's X."""

from collections.abc import Callable
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from . import _core
from ._table import Table, as_frame, cells_in, numbers_in, spell


def _column_like(original: Any, rows: _core.Rows, name: str) -> Any:
    if numbers_in(original) is not None:
        numbers = rows.numbers(name)
        own = (original if isinstance(original, np.ndarray) else original.to_numpy()).dtype
        exact = own.kind == "f" or np.array_equal(numbers, np.round(numbers))
        return numbers.astype(own) if exact else numbers
    cells = {spell(cell): cell for cell in cells_in(original)}
    # A text that the original column lacks is a number that the core generated.
    values = [cells[text] if text in cells else float(text or "nan") for text in rows.texts(name)]
    return np.array(values, dtype=object)


def _series_like(original: Any, values: NDArray[Any]) -> Any:
    if values.dtype == object:
        # Taken from the original, which keeps any type and its categories.
        places = {spell(cell): place for place, cell in enumerate(cells_in(original))}
        if all(spell(value) in places for value in values):
            taken = original[[places[spell(value)] for value in values]]
            return nw.maybe_reset_index(taken)
    return nw.new_series(original.name, values, backend=original.implementation)


def _rows_like(X: Any, table: Table, rows: _core.Rows) -> Any:
    if sparse.issparse(X):
        columns = [
            sparse.csc_array(rows.numbers(name)[:, None]) for name in table.names[: X.shape[1]]
        ]
        return type(X)(sparse.hstack(columns))
    pairs = zip(table.columns, table.names, strict=False)
    columns = [_column_like(own, rows, name) for own, name in pairs]
    if as_frame(X) is None:
        return np.column_stack(columns)
    made = [
        _series_like(own, values).to_frame()
        for own, values in zip(table.columns, columns, strict=True)
    ]
    return nw.concat(made, how="horizontal").to_native()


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


def teacher_for_core(
    teacher: Any, X: Any, table: Table, labels: list[str] | None
) -> Callable[[_core.Rows, list[str]], NDArray[np.float64]]:
    """Wraps the teacher as a function of the core's rows. A regressor has no `labels`."""
    if not callable(teacher) and not hasattr(teacher, "predict"):
        raise ValueError("teacher must be a function, or a fitted model with a predict method.")

    def ask(rows: _core.Rows, classes: list[str]) -> NDArray[np.float64]:
        made = _rows_like(X, table, rows)
        answers = (
            getattr(teacher, "predict", teacher)(made)
            if labels is None
            else _probabilities(teacher, made, labels, classes)
        )
        return np.ascontiguousarray(answers, dtype=np.float64).ravel()

    return ask
