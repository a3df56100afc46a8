"""How far to trust a fitted estimator, and what led to its predictions."""

import json
import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from . import _core, _options
from ._base import FilePath, GrowMLP, features_of

Reals = NDArray[np.float64]


class ExplainedGrowMLP(GrowMLP):
    @property
    def feature_importances_(self) -> Reals:
        """Each column's share of the held-out loss that all are worth. A constant has zeros."""
        check_is_fitted(self)
        shares: Reals = self._by_feature(*_core.importances(self._model))[0]
        return shares

    def outside(self, X: ArrayLike, exposure: ArrayLike | None = None) -> NDArray[np.bool_]:
        """Whether each row is unlike the training rows."""
        with _options.python_errors():
            cells = self._inputs(X, exposure).cells
            return _core.outside(self._model, cells).astype(bool)

    def reasons(self, X: ArrayLike, exposure: ArrayLike | None = None) -> tuple[Reals, Reals]:
        """Each row's baseline, and each column's share of the rest of its prediction.

        The shapes are (rows,) and (rows, features), with an axis after the rows if there are
        several targets. For classes they add up to the log-odds of the predicted class.
        """
        with _options.python_errors():
            cells = self._inputs(X, exposure).cells
            columns, shares, baselines = _core.reasons(self._model, cells)
        return self._by_target(baselines), self._by_target(self._by_feature(columns, shares))

    def derivatives(self, X: ArrayLike) -> Reals:
        """The slopes of what `reasons` explains, in the shape of its shares. A category's are 0."""
        with _options.python_errors():
            table = self._inputs(X)
            columns, slopes = _core.derivatives(self._model, table.cells)
        count = table.rows * len(self._model.targets())
        return self._by_target(self._by_feature(columns, slopes, count))

    def report(
        self,
        path: FilePath,
        X: ArrayLike | None = None,
        y: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
    ) -> None:
        """Writes one HTML page on the model and, with X and y, on how it does on those rows."""
        check_is_fitted(self)
        if (X is None) != (y is None):
            raise ValueError("X and y must come together.")
        with _options.python_errors():
            table = None if X is None else self._inputs(X, exposure)
            if table:
                self._add_targets(table, y, self._model.targets())
            summary = json.dumps(getattr(self, "summary_", {}))
            _core.report(self._model, summary, os.fspath(path), table.cells if table else None)

    def _by_feature(self, columns: list[str], values: Reals, count: int | None = None) -> Reals:
        """Columns that the model does not read get zeros."""
        count = count or len(values) // len(columns)
        places = {name: place for place, name in enumerate(features_of(self._model))}
        spread = np.zeros((count, len(places)))
        # An exposure is no feature.
        known = [name in places for name in columns]
        spread[:, [places[name] for name in columns if name in places]] = values.reshape(
            count, len(columns)
        )[:, known]
        return spread

    def _by_target(self, values: NDArray[Any]) -> Reals:
        targets = len(self._model.targets())
        return values if targets == 1 else values.reshape(-1, targets, *values.shape[1:])
