import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import assert_all_finite, check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from . import _core, _options
from ._base import SHARED_DOCSTRING, FilePath
from ._explain import ExplainedGrowMLP
from ._table import Table, as_frame, labels_of, spell, unmasked, warn_of_other_indexes


def _target_name(table: Table, name: Any, count: int) -> str:
    """Beside an array, a target is named by its place, as in a .npy file."""
    if not table.named:
        return str(len(table.names))
    return table.free_name(name if isinstance(name, str) else "y" if count == 1 else f"y{name}")


def _require_rows(table: Table, y: NDArray[Any]) -> None:
    if len(y) != table.rows:
        raise ValueError(f"X has {table.rows} rows, but y has {len(y)}.")


class GrowMLPClassifier(ClassifierMixin, ExplainedGrowMLP):
    __doc__ = "A classifier that finds its own size.\n" + SHARED_DOCSTRING + "classes_ : array\n"
    _classifies = True
    classes_: NDArray[Any]
    _labels: list[str]

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Each row's most probable class, or of two the one that the threshold picks."""
        _, classes = self._predict(X)
        labels: NDArray[Any] = self.classes_[self._places()[classes]]
        return labels

    def predict_proba(self, X: ArrayLike) -> NDArray[np.float64]:
        """Each class's probability, in the order of `classes_`."""
        probabilities, _ = self._predict(X)
        ordered = np.zeros((len(probabilities), len(self.classes_)))
        ordered[:, self._places()] = probabilities
        return ordered

    @property
    def threshold_(self) -> float:
        """The probability above which the model's second class is predicted."""
        check_is_fitted(self)
        return self._model.threshold()

    def _places(self) -> NDArray[np.intp]:
        """Where each of the model's classes is in `classes_`."""
        return np.array([self._labels.index(text) for text in self._model.classes()])

    def _add_targets(
        self, table: Table, y: Any, names: list[str] | None
    ) -> tuple[list[str], dict[str, Any]]:
        name = names[0] if names else _target_name(table, getattr(y, "name", None), 1)
        y = column_or_1d(
            check_array(unmasked(y), dtype=None, ensure_2d=False, input_name="y"), warn=True
        )
        _require_rows(table, y)
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        labels = [spell(label) for label in classes]
        if "" in labels:
            raise ValueError("y has an empty label. Leave those rows out, or name their class.")
        table.add_texts(name, labels, codes, as_typed=True)
        return [name], {} if names else {"classes_": classes, "_labels": labels}

    def _adopt(self, model: _core.Model, *, loaded: bool = False) -> None:
        super()._adopt(model, loaded=loaded)
        texts = model.classes()
        if not texts:
            raise ValueError("The model to go on from is not a classifier.")
        classes = labels_of(texts)
        order = np.argsort(classes)
        self.classes_ = classes[order]
        self._labels = [texts[place] for place in order]


class GrowMLPRegressor(MultiOutputMixin, RegressorMixin, ExplainedGrowMLP):
    __doc__ = "A regressor for one target or several that finds its own size.\n" + SHARED_DOCSTRING
    _classifies = False

    def predict(self, X: ArrayLike, exposure: ArrayLike | None = None) -> NDArray[np.float64]:
        """Of shape (rows,) for one target, and (rows, targets) for several.

        A model that has an exposure gives its rate, unless it is given one here or in X.
        """
        values, _ = self._predict(X, exposure)
        return values[:, 0] if values.shape[1] == 1 else values

    def score(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
    ) -> float:
        """The R² of the predictions."""
        warn_of_other_indexes(X, y=y)
        return float(r2_score(y, self.predict(X, exposure), sample_weight=sample_weight))

    def predict_interval(
        self, X: ArrayLike, coverage: float = 0.9, exposure: ArrayLike | None = None
    ) -> NDArray[np.float64]:
        """The low and high ends of intervals that hold this share of new rows.

        Of shape (rows, 2) for one target, and (rows, targets, 2) for several.
        """
        with _options.python_errors():
            cells = self._inputs(X, exposure).cells
            # Prediction is what warns of odd input, or under `strict` refuses it.
            self._model.predict(cells, self._hardware(), _options.warn, bool(self.strict))
            ends = _core.intervals(self._model, cells, float(coverage))
        return self._by_target(np.column_stack(ends))

    def _add_targets(
        self, table: Table, y: Any, names: list[str] | None
    ) -> tuple[list[str], dict[str, Any]]:
        values = check_array(
            unmasked(y),
            dtype=np.float64,
            ensure_2d=False,
            ensure_all_finite="allow-nan",
            input_name="y",
        )
        # One of several targets may have gaps.
        if values.ndim == 1 or values.shape[1] == 1:
            assert_all_finite(values, input_name="y")
        _require_rows(table, values)
        columns = values.reshape(table.rows, -1).T
        if names and len(names) != len(columns):
            raise ValueError(f"The model to go on from has {len(names)} target(s).")
        unnamed = [getattr(y, "name", None)] if values.ndim == 1 else range(len(columns))
        own = unnamed if (frame := as_frame(y)) is None else frame.columns
        for place, (name, column) in enumerate(zip(own, columns, strict=True)):
            table.add(names[place] if names else _target_name(table, name, len(columns)), column)
        return table.names[-len(columns) :], {}

    def _adopt(self, model: _core.Model, *, loaded: bool = False) -> None:
        if model.classes():
            raise ValueError("The model to go on from is not a regressor.")
        super()._adopt(model, loaded=loaded)


def load(path: FilePath) -> GrowMLPClassifier | GrowMLPRegressor:
    """Reads a model file, from `save` or the command line, as a fitted estimator."""
    with _options.python_errors():
        model = _core.Model.load(os.fspath(path))
    estimator = GrowMLPClassifier() if model.classes() else GrowMLPRegressor()
    estimator._adopt(model, loaded=True)
    return estimator
