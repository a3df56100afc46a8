"""Hands arrays and data frames to the core, which decides what each column means."""

import datetime
import warnings
from collections.abc import Iterator
from itertools import pairwise
from numbers import Integral
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import check_array

from . import _core

_AS_WRITTEN = str | np.bool_ | Integral | datetime.date | datetime.time | np.datetime64
_WINDOW_AXES = 3


def spell(cell: Any) -> str:
    """A cell as a file would hold it."""
    kind = type(cell).__name__
    if isinstance(cell, bytes):
        return cell.decode()
    if cell is None or cell is np.ma.masked or kind in ("NAType", "NaTType"):
        return ""
    if isinstance(cell, np.datetime64 | np.timedelta64) and np.isnat(cell):
        return ""
    if isinstance(cell, datetime.timedelta | np.timedelta64):
        cell = cell / np.timedelta64(1, "s") if kind == "timedelta64" else cell.total_seconds()  # type: ignore[union-attr]
    if isinstance(cell, _AS_WRITTEN) or kind in ("Interval", "Period"):
        return str(cell)
    number = float(cell)
    return "" if np.isnan(number) else repr(number).removesuffix(".0")


def as_frame(X: Any) -> Any:
    """None unless X is a data frame."""
    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError("X is a lazy frame. Collect it first.")
    return frame if isinstance(frame, nw.DataFrame) else None


def warn_of_other_indexes(X: Any, **others: Any) -> None:
    """pandas would pair rows by their index, and scikit-learn pairs them by position."""
    index = getattr(X, "index", None)
    if index is None or not hasattr(index, "equals"):
        return
    for name, other in others.items():
        own = getattr(other, "index", None)
        if (
            own is not None
            and hasattr(own, "equals")
            and len(own) == len(index)
            and not own.equals(index)
        ):
            warnings.warn(
                f"The indexes of X and {name} differ, but their rows are paired by position. To "
                f"pair them by index, give {name}.loc[X.index].",
                stacklevel=3,
            )


def unmasked(values: Any) -> Any:
    """What a NumPy mask hides is missing."""
    if not np.ma.is_masked(values):
        return values
    numbers = values.dtype.kind in "fiu"
    return np.where(values.mask, np.nan if numbers else None, values.data)


def numbers_in(column: Any) -> NDArray[Any] | None:
    """A series or an array as floats, or None if it holds something else."""
    if isinstance(column, np.ndarray):
        values = column if column.dtype.kind in "fiu" else None
    elif column.dtype.is_numeric():
        values = (column if column.dtype.is_float() else column.cast(nw.Float64)).to_numpy()
    else:
        values = None
    if values is None:
        return None
    values = np.require(values, np.float32 if values.dtype == np.float32 else np.float64, "A")
    return values if values.strides[0] >= 0 else values.copy()


def cells_in(column: Any) -> Iterator[Any]:
    return iter(column if isinstance(column, np.ndarray) else column.to_list())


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

    def __init__(
        self,
        X: Any,
        *,
        least_rows: int = 1,
        by_name: bool = True,
        channels: list[str] | None = None,
    ) -> None:
        """`channels` names those of an X of windows x channels x samples."""
        frame = as_frame(X)
        labels = [] if frame is None else frame.columns
        self.has_names = any(isinstance(label, str) for label in labels)
        if self.has_names and not all(isinstance(label, str) for label in labels):
            raise TypeError(
                "Feature names are only supported if all input features have string names. Use "
                "X.columns = X.columns.astype(str)."
            )
        self.samples: int = X.shape[2] if getattr(X, "ndim", 0) == _WINDOW_AXES else 0
        self.named = (by_name and self.has_names) or self.samples > 0
        self.names: list[str] = []
        self.categories: list[str] = []
        self.cells = _core.Cells(self.named)
        self.columns: list[Any] = []
        if self.samples:
            self._add_windows(X, least_rows, channels)
            return
        if sparse.issparse(X):
            self._add_sparse(X, least_rows)
            return
        if labels and len(frame) >= least_rows:
            self.columns = list(frame.iter_columns())
        else:
            X = check_array(
                unmasked(X), dtype=None, ensure_all_finite=False, ensure_min_samples=least_rows
            )
            self.columns = list(X.T)
        self.rows: int = len(self.columns[0])
        for index, column in enumerate(self.columns):
            self.add(labels[index] if self.named else str(index), column)

    def _add_windows(self, X: Any, least_rows: int, channels: list[str] | None) -> None:
        """As a log, where each window is a recording. Later columns have a cell for each."""
        X = check_array(
            unmasked(X), allow_nd=True, ensure_all_finite="allow-nan", ensure_min_samples=least_rows
        )
        self.rows = len(X)
        self.names = list(channels or (f"channel {c}" for c in range(X.shape[1])))
        for name, samples in zip(self.names, X.swapaxes(0, 1), strict=True):
            self.cells.add_numbers(name, np.ascontiguousarray(samples, dtype=np.float64).ravel())
        self.add(_core.FILE_COLUMN, np.arange(self.rows))

    def _spread(self, cells: NDArray[Any]) -> NDArray[Any]:
        return np.repeat(cells, self.samples) if self.samples else cells

    def _add_sparse(self, X: Any, least_rows: int) -> None:
        X = check_array(
            X,
            accept_sparse="csc",
            dtype=np.float64,
            copy=True,
            ensure_all_finite=False,
            ensure_min_samples=least_rows,
        )
        X.sum_duplicates()
        self.rows = X.shape[0]
        places = X.indices.astype(np.int64)
        for index, (first, end) in enumerate(pairwise(X.indptr)):
            self.names.append(str(index))
            self.cells.add_sparse(str(index), self.rows, places[first:end], X.data[first:end])

    def free_name(self, wanted: str) -> str:
        while wanted in self.names:
            wanted += "_"
        return wanted

    def add(self, name: str, column: Any) -> None:
        if (values := numbers_in(column)) is not None:
            self.cells.add_numbers(name, self._spread(values))
            self.names.append(name)
            return
        places: dict[Any, int] = {}
        try:
            # Text comes first since it is the commonest, and needs no spelling.
            texts = (cell if type(cell) is str else spell(cell) for cell in cells_in(column))
            codes = [places.setdefault(text, len(places)) for text in texts]
        except TypeError as error:
            raise TypeError(f"X, column {name!r}: {error}") from None
        as_typed = isinstance(column.dtype, nw.Categorical | nw.Enum)
        self.add_texts(name, list(places), codes, as_typed=as_typed)

    def add_texts(self, name: str, texts: list[str], codes: Any, *, as_typed: bool) -> None:
        self.cells.add_texts(name, texts, self._spread(np.asarray(codes, dtype=np.int64)))
        self.names.append(name)
        if as_typed:
            self.categories.append(name)
