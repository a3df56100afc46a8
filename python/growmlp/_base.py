"""What the classifier and the regressor share."""

import json
import os
import sys
import time
import warnings
from collections.abc import Callable
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import _safe_indexing, check_array, check_random_state, indexable
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import check_is_fitted, column_or_1d

from . import _core, _knowledge, _options
from ._criterion import for_core
from ._table import Table, as_frame, spell, warn_of_other_indexes
from ._teacher import teacher_for_core

FilePath = str | os.PathLike[str]

SHARED_DOCSTRING = """
    X is an array or a data frame. Text and categorical columns and missing values need no
    preparation, and nor do scales. A frame's columns are matched by name.

    Parameters
    ----------
    method : "auto", "iro", "di" or "backprop"
        The default needs no option. The others follow the papers.
    method_options : dict, optional
        The method's command-line options, such as {"cascade": True, "max_layers": 2}.
    max_units : int, optional
        The most hidden units.
    max_parameters : int, optional
        The most weights, biases and knots.
    max_time : float, optional
        Keep the best network after about this many seconds.
    precision : "f64" or "mixed", optional
    device : "auto", "cpu", "cuda", "cuda:N" or "reference"
    n_threads : int, by default all cores
        Results do not depend on it.
    verbose : bool
        Show progress on standard error.
    random_state : int, RandomState or None
        An int is the command line's --seed.
    effort : "quick", "normal" or "thorough"
        How much to search.
    max_error : float, optional
        Keep the smallest network whose held-out error is at most this.
    teacher : function or fitted model, optional
        Imitate this, and not y. It is given synthetic rows in the form of X. For classes it answers
        with labels, or with probabilities in the order of `classes_`. Wrap a model in
        scikit-learn's FrozenEstimator if this estimator will be cloned.
    max_flash : int, optional
        The most bytes of flash that the exported C header may take on a Cortex-M0+.
    flash_precision : "i16", "i8" or "f32"
        The export that `max_flash` is for.
    monotonic_cst : list or dict, optional
        For each column, or by name: 1 if predictions must never fall as it rises, -1 if they must
        never rise, or 0. For two classes, this holds for the probability of the second.
        For several targets, it may be a list of these, or a dict of them by target.
    bounds : (low, high), optional
        Of a regressor's predictions. Either may be None. Or a list or a dict of them, by target.
    loss : "auto", "squared", "absolute", "relative", "poisson", "tweedie" or "quantile"
        A regressor's. By default, counts and mostly-zero amounts get losses of their own.
    quantile : float
        For loss="quantile": the share of the rows that should lie below the prediction.
    power : float
        For loss="tweedie": between 1 and 2.
    class_weight : "balanced" or dict, optional
        A classifier's weight for the rows of each class.
    threshold : float, "f1" or "balanced", optional
        The probability above which the second of two classes is predicted, or how to choose it.
    order : str or int, optional
        Hold out later rows: by this column of X, which is then not an input, or by "rows".
    shuffle : bool
        Hold out rows at random, even if they seem to be in time, in runs or in groups.
    cv : int, optional
        Also repeat the whole fit on so many folds, for `summary_["cv_error"]`.
    strict : bool
        In `predict` and `predict_interval`, raise ValueError where it would warn.
    missing : list, optional
        Further marks of a missing value, such as [-200].
    keep : list, optional
        Columns that are inputs, though they look like identifiers.
    dates : "dmy" or "mdy", optional
        For dates as text, where the cells do not show it.
    keep_last_row : bool
        The last row is data, though it looks like totals.
    criterion : "j1", "j2", "j3", "wilks" or a function
        What method="iro" maximises. `growmlp.check_criterion` describes a function.

    Attributes
    ----------
    hidden_layer_sizes_ : tuple of int
        Empty for a linear model.
    n_parameters_ : int
    growth_curve_ : list of dict
        For "auto", `hidden`, `parameters` and held-out `error` of each size tried. For "iro", each
        step's `units`, `parameters` and `criterion`.
    summary_ : dict
        What `growmlp fit --json` prints. A loaded model has none.
    feature_importances_ : array
    n_features_in_ : int
    feature_names_in_ : array of str, if X had names
    """


def _progress_printer() -> Callable[[int, int, float | None], None]:
    start = time.monotonic()
    shown = -np.inf

    def show(rows: int, units: int, error: float | None) -> None:
        nonlocal shown
        elapsed = time.monotonic() - start
        if elapsed - shown < 0.5:
            return
        shown = elapsed
        so_far = "" if error is None else f"error {error:.4g}, "
        print(f"growmlp: {rows} rows, {units} units, {so_far}{elapsed:.1f} s", file=sys.stderr)

    return show


class GrowMLP(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    _classifies: bool
    # Groups that a splitter keeps together must stay together in the fit's own validation too.
    __metadata_request__fit: ClassVar = {"groups": True}
    # For estimators that were pickled before they had these parameters.
    effort: str = "normal"
    max_error: float | None = None
    teacher: Any = None
    max_flash: int | None = None
    flash_precision: str = "i16"
    monotonic_cst: Any = None
    bounds: Any = None
    loss: str = "auto"
    order: str | int | None = None
    shuffle: bool = False
    cv: int | None = None
    strict: bool = False
    missing: Any = None
    keep: Any = None
    dates: str | None = None
    keep_last_row: bool = False
    criterion: Any = "j1"
    quantile: float = 0.5
    power: float = 1.5
    class_weight: Any = None
    threshold: float | str | None = None

    def __init__(
        self,
        *,
        method: str = "auto",
        method_options: dict[str, Any] | None = None,
        max_units: int | None = None,
        max_parameters: int | None = None,
        max_time: float | None = None,
        precision: str | None = None,
        device: str = "auto",
        n_threads: int | None = None,
        verbose: bool = False,
        random_state: int | np.random.RandomState | None = None,
        effort: str = "normal",
        max_error: float | None = None,
        teacher: Any = None,
        max_flash: int | None = None,
        flash_precision: str = "i16",
        monotonic_cst: Any = None,
        bounds: Any = None,
        loss: str = "auto",
        order: str | int | None = None,
        shuffle: bool = False,
        cv: int | None = None,
        strict: bool = False,
        missing: Any = None,
        keep: Any = None,
        dates: str | None = None,
        keep_last_row: bool = False,
        criterion: Any = "j1",
        quantile: float = 0.5,
        power: float = 1.5,
        class_weight: Any = None,
        threshold: float | str | None = None,
    ) -> None:
        self.method = method
        self.method_options = method_options
        self.max_units = max_units
        self.max_parameters = max_parameters
        self.max_time = max_time
        self.precision = precision
        self.device = device
        self.n_threads = n_threads
        self.verbose = verbose
        self.random_state = random_state
        self.effort = effort
        self.max_error = max_error
        self.teacher = teacher
        self.max_flash = max_flash
        self.flash_precision = flash_precision
        self.monotonic_cst = monotonic_cst
        self.bounds = bounds
        self.loss = loss
        self.order = order
        self.shuffle = shuffle
        self.cv = cv
        self.strict = strict
        self.missing = missing
        self.keep = keep
        self.dates = dates
        self.keep_last_row = keep_last_row
        self.criterion = criterion
        self.quantile = quantile
        self.power = power
        self.class_weight = class_weight
        self.threshold = threshold

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        exposure: ArrayLike | None = None,
        X_val: ArrayLike | None = None,
        y_val: ArrayLike | None = None,
        exposure_val: ArrayLike | None = None,
    ) -> Self:
        """Fits the network. Validation never splits rows that have equal `groups`.

        X may be raw signals, of shape (windows, channels, samples). With `exposure`, a regressor
        learns y as a rate times that. With `X_val` and `y_val` it validates on those rows, and
        never trains on them.
        """
        if (X_val is None) != (y_val is None):
            raise ValueError("X_val and y_val must come together.")
        if (exposure_val is None) != (X_val is None or exposure is None):
            raise ValueError("exposure_val must come with both X_val and exposure.")
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None.")
        warn_of_other_indexes(X, y=y, sample_weight=sample_weight, groups=groups, exposure=exposure)
        warn_of_other_indexes(X_val, y_val=y_val, exposure_val=exposure_val)
        with _options.python_errors():
            given = self._given_options()
            sample_weight = self._with_class_weights(y, sample_weight)
            if sample_weight is not None and self.method != "auto":
                X, y, sample_weight = *_repeated(X, y, sample_weight), None
            start = _core.Model.load(given["--from"]) if "--from" in given else None
            table = Table(X, least_rows=2, by_name=start is None or _has_names(start))
            columns = list(table.names)
            if exposure is not None:
                given["--exposure"] = _add_exposure(
                    table, exposure, start.exposure() if start else None
                )
            if start and not table.named and start.columns()[len(table.names) :] != start.targets():
                raise ValueError("To go on from this model, X must be a frame with its columns.")
            targets, fitted = self._add_targets(table, y, start.targets() if start else None)
            extras = self._add_weights_and_groups(
                table, sample_weight, groups if self._holds_rows_out(given) else None
            )
            if given.keys() & extras.keys() or (extras and self.method != "auto"):
                raise ValueError('sample_weight and groups need method="auto", and come once.')
            options = _core.FitOptions(
                str(self.method),
                given | extras,
                self._hardware(),
                self._seed(),
                None if self.max_units is None else str(self.max_units),
                None if self.precision is None else str(self.precision),
                None if self.cv is None else str(self.cv),
            )
            _knowledge.set_bounds(options, self.bounds, targets)
            _knowledge.set_directions(options, self.monotonic_cst, columns, targets)
            if X_val is not None:
                validation = Table(X_val, by_name=table.named)
                if exposure_val is not None:
                    _add_exposure(validation, exposure_val, given["--exposure"])
                self._add_targets(validation, y_val, targets)
                if "--weights" in extras:
                    validation.add(
                        extras["--weights"],
                        self._with_class_weights(y_val, np.ones(validation.rows)),
                    )
                options.set_validation(validation.cells)
            if start is None:
                roles = targets, [*extras.values()], table.categories, fitted.get("_labels", [])
                options.set_roles(self._classifies, *roles)
            reading = _texts(self.missing), _texts(self.keep), self.dates, bool(self.keep_last_row)
            options.set_reading(*reading)
            if table.samples:
                options.set_window(table.samples, columns[:-1])
            progress = _progress_printer() if self.verbose else None
            teacher = None
            if self.teacher is not None:
                teacher = teacher_for_core(self.teacher, X, table, fitted.get("_labels"))
            own = for_core(self.criterion) if callable(self.criterion) else None
            model, summary = _core.fit(table.cells, options, teacher, own, progress, _options.warn)
        self._adopt(model)
        if table.named and not table.samples:
            self.feature_names_in_ = np.array(features_of(model), dtype=object)
        self.__dict__.update(fitted)
        self.summary_: dict[str, Any] = json.loads(summary)
        self.growth_curve_: list[dict[str, Any]] = self.summary_.get("history", self.growth_curve_)
        return self

    def transform(self, X: ArrayLike) -> NDArray[np.float64]:
        """The states of the last hidden layer. A linear model gives its scaled inputs."""
        with _options.python_errors():
            table = self._inputs(X)
            states = self._model.last_states(table.cells, self._hardware(), _options.warn)
        return states.reshape(table.rows, -1)

    def save(self, path: FilePath) -> None:
        """Writes a model file, which `growmlp.load` and the command line read."""
        check_is_fitted(self)
        with _options.python_errors():
            self._model.save(os.fspath(path))

    def export(
        self, path: FilePath, precision: str = "f32", *, plain: bool = False
    ) -> dict[str, float]:
        """Writes NAME.onnx or a C header NAME.h, with the preprocessing.

        The precision is "f32" or "f64", or for a header "i16" or "i8". Returns the file's `bytes`,
        its `largest_difference` from this model on probe rows, and a header's `flash_bytes` and
        `stack_bytes` on a Cortex-M0+. A `plain` ONNX file has only numbers and core operators.
        """
        check_is_fitted(self)
        with _options.python_errors():
            size, difference, flash, stack, stream = self._model.export(
                os.fspath(path), precision, bool(plain), _options.warn
            )
        footprint = {"flash_bytes": flash, "stack_bytes": stack} if flash else {}
        footprint |= {"stream_bytes": stream} if stream else {}
        return {"bytes": size, "largest_difference": difference, **footprint}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags

    def _add_targets(
        self, table: Table, y: Any, names: list[str] | None
    ) -> tuple[list[str], dict[str, Any]]:
        """Returns the columns' names, and attributes to set once the fit has succeeded."""
        raise NotImplementedError

    def _given_options(self) -> dict[str, str]:
        limits = {
            "max_parameters": self.max_parameters,
            "max_time": self.max_time,
            "max_error": self.max_error,
            "effort": None if self.effort == "normal" else self.effort,
            "max_flash": self.max_flash,
            "flash_precision": None if self.flash_precision == "i16" else self.flash_precision,
            "loss": self._named_loss(),
            "threshold": self.threshold,
            "order": self.order,
            "shuffle": True if self.shuffle else None,
            "criterion": None
            if callable(self.criterion) or self.criterion == "j1"
            else self.criterion,
        }
        return _options.as_flags(self.method_options or {}) | _options.as_flags(limits)

    def _named_loss(self) -> str | None:
        parameters = {"quantile": self.quantile, "tweedie": self.power}
        if self.loss in parameters:
            return f"{self.loss}:{float(parameters[self.loss])!r}"
        # The papers' methods and classifiers have no other.
        is_only = self.loss == "squared" and (self.method != "auto" or self._classifies)
        return None if self.loss == "auto" or is_only else self.loss

    def _holds_rows_out(self, given: dict[str, str]) -> bool:
        """Otherwise groups, which routing passes to every fit, cannot matter."""
        return (
            self.method == "auto"
            or "--validation-share" in given
            or given.get("--stop-on") == "validation"
        )

    def _with_class_weights(self, y: Any, sample_weight: Any) -> Any:
        if self.class_weight is None:
            return sample_weight
        if not self._classifies:
            raise ValueError("class_weight needs classes.")
        weights = compute_sample_weight(self.class_weight, column_or_1d(y))
        return weights if sample_weight is None else weights * column_or_1d(sample_weight)

    def _hardware(self) -> _core.Hardware:
        return _options.hardware(self.device, self.n_threads)

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral) and 0 <= int(self.random_state) < 2**64:
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))

    @staticmethod
    def _add_weights_and_groups(table: Table, sample_weight: Any, groups: Any) -> dict[str, str]:
        extras = {}
        if sample_weight is not None:
            weights = check_array(sample_weight, ensure_2d=False, input_name="sample_weight")
            if not weights.any():
                raise ValueError("Every sample_weight is zero.")
            extras["--weights"] = table.free_name("sample_weight")
            table.add(extras["--weights"], column_or_1d(weights, dtype=np.float64))
        if groups is not None:
            extras["--groups"] = table.free_name("groups")
            table.add(extras["--groups"], column_or_1d(groups))
        return extras

    def _adopt(self, model: _core.Model, *, loaded: bool = False) -> None:
        self._model = model
        self._loaded = loaded
        features = features_of(model)
        self.n_features_in_ = len(features)
        self.__dict__.pop("feature_names_in_", None)
        if window := model.window():
            self.n_features_in_ = len(window[1])
            self.window_features_ = features
        else:
            self.__dict__.pop("window_features_", None)
            if _has_names(model):
                self.feature_names_in_ = np.array(features, dtype=object)
        self.hidden_layer_sizes_ = tuple(model.hidden())
        self.n_parameters_ = model.parameters()
        self._n_features_out = [model.inputs(), *self.hidden_layer_sizes_][-1]
        self.growth_curve_ = [
            {"hidden": tuple(hidden), "parameters": parameters, "error": error}
            for hidden, parameters, error in model.curve()
        ]

    def _inputs(self, X: Any, exposure: Any = None) -> Table:
        check_is_fitted(self)
        if (window := self._model.window()) or getattr(X, "ndim", 2) > 2:
            return _windows_for(window, X)
        named = hasattr(self, "feature_names_in_")
        # A file does not say whether its "0" and "1" were names or places.
        frame = as_frame(X) if self._loaded else None
        by_name = named or (frame is not None and {*frame.columns} >= {*features_of(self._model)})
        table = Table(X, by_name=by_name)
        if table.has_names != named and not self._loaded:
            said = "does not have valid feature names" if named else "has feature names"
            fitted = f"{type(self).__name__} was fitted {'with' if named else 'without'}"
            warnings.warn(f"X {said}, but {fitted} feature names", stacklevel=2)
        # A file's model may have ignored columns, which the core lets an array leave out.
        if not table.named and not self._loaded and len(table.names) != self.n_features_in_:
            raise ValueError(
                f"X has {len(table.names)} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        self._complete(table, exposure)
        return table

    def _complete(self, table: Table, exposure: Any) -> None:
        """Adds the model's exposure unless X has it. Without one, a prediction is the rate."""
        name = self._model.exposure()
        in_table = name in table.names if table.named else len(table.names) > self.n_features_in_
        if name is None or in_table:
            if exposure is not None:
                raise ValueError("exposure needs a model that has one, and an X that lacks it.")
            return
        last = [own for own in self._model.columns() if own not in self._model.targets()][-1]
        if not table.named and last != name:
            raise ValueError(f"X must be a frame, or hold {name!r} in its place.")
        _add_exposure(table, np.ones(table.rows) if exposure is None else exposure, name)

    def _predict(
        self, X: Any, exposure: Any = None
    ) -> tuple[NDArray[np.float64], NDArray[np.uint64]]:
        with _options.python_errors():
            table = self._inputs(X, exposure)
            values, classes = self._model.predict(
                table.cells, self._hardware(), _options.warn, bool(self.strict)
            )
        return values.reshape(table.rows, -1), classes


def _windows_for(window: tuple[int, list[str]] | None, X: Any) -> Table:
    if window is None:
        raise ValueError(f"X has {X.ndim} axes, but the model was fitted on a table.")
    length, channels = window
    X = np.asanyarray(X)
    if X.shape[1:] != (len(channels), length):
        raise ValueError(f"X has shape {X.shape}, and not (windows, {len(channels)}, {length}).")
    return Table(X, channels=channels)


def _texts(values: Any) -> list[str]:
    return [] if values is None else [spell(value) for value in np.array(values, object).ravel()]


def _add_exposure(table: Table, exposure: Any, name: str | None) -> str:
    values = column_or_1d(
        check_array(exposure, ensure_2d=False, input_name="exposure"), dtype=np.float64
    )
    if len(values) != table.rows:
        raise ValueError(f"X has {table.rows} rows, but exposure has {len(values)}.")
    name = (name or table.free_name("exposure")) if table.named else str(len(table.names))
    table.add(name, values)
    return name


def _repeated(X: Any, y: Any, sample_weight: Any) -> tuple[Any, Any]:
    """The papers' methods take no weights, so a row of whole weight n is repeated n times."""
    counts = check_array(sample_weight, ensure_2d=False, input_name="sample_weight")
    if counts.shape != np.shape(y)[:1] or np.any((counts < 0) | (counts % 1 != 0)):
        raise ValueError(
            'sample_weight must be a whole number for each row, or else method="auto".'
        )
    rows = np.repeat(np.arange(len(counts)), counts.astype(np.intp))
    return _safe_indexing(indexable(X)[0], rows), _safe_indexing(y, rows)


def features_of(model: _core.Model) -> list[str]:
    if model.window():
        return model.input_columns()
    others = [*model.targets(), model.exposure()]
    return [name for name in model.columns() if name not in others]


def _has_names(model: _core.Model) -> bool:
    return not all(
        name == str(place) or name in model.targets() for place, name in enumerate(model.columns())
    )
