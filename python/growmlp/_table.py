"""Hands arrays and data frames to the core, which decides what each column means."""

import datetime
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from . import _core


def spell(cell: Any) -> str:
    """A cell as a file would hold it."""
    if isinstance(cell, bytes):
        return cell.decode()
    if cell is None or type(cell).__name__ in ("NAType", "NaTType"):
        return ""
    if isinstance(cell, str | np.bool_ | Integral | datetime.date | np.datetime64):
        return str(cell)
    number = float(cell)
    return "" if np.isnan(number) else repr(number).removesuffix(".0")


def labels_of(texts: list[str]) -> NDArray[Any]:
    """Truth values or numbers, if they would be written as these texts. "007" stays text."""
    if sorted(texts) == ["False", "True"]:
        return np.array([text == "True" for text in texts])
    for kind in (int, float):
        try:
            numbers = [kind(text) for text in texts]
        except ValueError:
            continue
        exact = all(t in (str(n), spell(n)) for t, n in zip(texts, numbers, strict=True))
        if exact and len(set(numbers)) == len(texts):
            return np.array(numbers)
    return np.array(texts)


class Table:
    """The columns of X, and then any that go with them. Floats are not copied."""

    def __init__(self, X: Any, *, least_rows: int = 1, by_name: bool = True) -> None:
        names = list(getattr(X, "columns", []))
        self.named = by_name and bool(names) and all(isinstance(name, str) for name in names)
        if hasattr(X, "iloc") and X.ndim == 2 and X.shape[0] >= least_rows and X.shape[1] > 0:
            columns = [column for _, column in X.items()]
        else:
            X = check_array(X, dtype=None, ensure_all_finite=False, ensure_min_samples=least_rows)
            columns = list(X.T)
        self.rows: int = X.shape[0]
        self.names: list[str] = []
        self.categories: list[str] = []
        self.cells = _core.Cells(self.named)
        for index, column in enumerate(columns):
            self.add(names[index] if self.named else str(index), column)

    def free_name(self, wanted: str) -> str:
        while wanted in self.names:
            wanted += "_"
        return wanted

    def add(self, name: str, column: Any) -> None:
        from_pandas = hasattr(column, "iloc")
        if column.dtype.kind in "fiu":
            if not isinstance(column.dtype, np.dtype):
                column = column.to_numpy(dtype=float, na_value=np.nan)
            real = np.float32 if column.dtype == np.float32 else np.float64
            values = np.require(np.asarray(column), real, "A")
            self.cells.add_numbers(name, values if values.strides[0] >= 0 else values.copy())
            self.names.append(name)
            return
        codes, cells = column.factorize() if from_pandas else (np.arange(len(column)), column)
        try:
            texts = [spell(cell) for cell in cells]
        except TypeError as error:
            raise TypeError(f"X, column {name!r}: {error}") from None
        self.add_texts(name, texts, codes, as_typed=column.dtype.name == "category")

    def add_texts(self, name: str, texts: list[str], codes: Any, *, as_typed: bool) -> None:
        self.cells.add_texts(name, texts, np.asarray(codes, dtype=np.int64))
        self.names.append(name)
        if as_typed:
            self.categories.append(name)
