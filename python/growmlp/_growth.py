"""The steps that growth is made of, for a rule of one's own."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _options
from ._criterion import LayerCriterion, Reals, check_criterion, for_core
from ._estimators import GrowMLPClassifier, GrowMLPRegressor
from ._table import Table


class Candidate(NamedTuple):
    weights: Reals
    gain: float


class Layer:
    """A hidden layer with its best read-out. It never changes: each step gives new ones.

    `criterion` is J1 on the training rows, whatever was maximised. `held_out_criterion` is the same
    read-out's on the validation rows, if there are any. `weights` has a row for each unit: its
    bias, then its weights on the scaled inputs.
    """

    def __init__(self, learner: _core.Learner, steps: _core.GrowthSteps) -> None:
        self._learner = learner
        self.units = learner.units()
        self.parameters = learner.parameters()
        self.criterion = learner.criterion()
        self.held_out_criterion = steps.held_out_criterion(learner)
        self.weights = learner.weights()[: self.units * learner.width()].reshape(
            -1, learner.width()
        )

    def __repr__(self) -> str:
        return f"Layer(units={self.units}, criterion={self.criterion:.6g})"


class Growth:
    """Holds a table on a back end, and grows hidden layers for it step by step.

    X and y are as for the estimators, and `task` is "classify" or "regress". The other arguments
    are those of method="iro". `history` has the best layer of each call of `train`.
    """

    def __init__(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        task: str,
        activation: str = "tanh",
        cascade: bool = False,
        decay: float = 0,
        criterion: str | LayerCriterion = "j1",
        validation_share: float = 0,
        device: str = "cpu",
        n_threads: int | None = None,
        random_state: int | None = None,
    ) -> None:
        if task not in ("classify", "regress"):
            raise ValueError(f'task must be "classify" or "regress", not {task!r}.')
        if not 0 <= validation_share < 1:
            raise ValueError("validation_share must be from 0 to below 1.")
        self._kind = GrowMLPClassifier if task == "classify" else GrowMLPRegressor
        self._hardware: dict[str, Any] = {"device": device, "n_threads": n_threads}
        self._criterion = for_core(criterion)
        self.history: list[Layer] = []
        blank = self._kind(random_state=random_state, **self._hardware)
        with _options.python_errors():
            table = Table(X, least_rows=2)
            targets, self._fitted = blank._add_targets(table, y, None)
            labels = self._fitted.get("_labels", [])
            if callable(criterion):
                check_criterion(criterion, 3, len(labels) if len(labels) > 2 else len(targets))
            options = _core.FitOptions(
                "iro", {}, blank._hardware(), blank._seed(), None, None, None
            )
            options.set_roles(task == "classify", targets, [], table.categories, labels)
            self._steps = _core.GrowthSteps(
                table.cells, options, activation, cascade, decay, validation_share, _options.warn
            )

    def start(self) -> Layer:
        """The layer with no unit."""
        return Layer(self._steps.start(), self._steps)

    def screen(
        self, layer: Layer, count: int = 256, keep: int = 4, lengths: tuple[float, float] = (0.5, 2)
    ) -> list[Candidate]:
        """Draws `count` units, and returns those that would raise J1 most, best first."""
        with _options.python_errors():
            best = self._steps.screen(layer._learner, count, *lengths, keep)
        return [Candidate(np.array(weights), gain) for weights, gain in best]

    def add(self, layer: Layer, unit: Candidate | ArrayLike) -> Layer:
        """The layer with one more unit: a candidate, or a bias and weights. Nothing is trained."""
        weights = np.asarray(unit.weights if isinstance(unit, Candidate) else unit, np.float64)
        with _options.python_errors():
            return Layer(self._steps.add(layer._learner, weights.ravel().tolist()), self._steps)

    def train(
        self, layers: Iterable[Layer], evaluations: int = 300, optimiser: str = "bfgs"
    ) -> list[Layer]:
        """Trains the layers side by side, and returns them with the least loss under J1 first."""
        learners = [layer._learner for layer in layers]
        with _options.python_errors():
            trained = self._layers(
                self._steps.train(learners, optimiser, evaluations, self._criterion)
            )
        self.history += trained[:1]
        return trained

    def drop(self, layer: Layer, count: int = 3) -> list[Layer]:
        """Copies that each lack one of the units that cost least to lose, cheapest first."""
        with _options.python_errors():
            return self._layers(self._steps.drop_units(layer._learner, count))

    def drop_weights(self, layer: Layer, count: int = 3) -> list[Layer]:
        """The same for single weights. Each unit keeps at least one, so there may be no copy."""
        with _options.python_errors():
            return self._layers(self._steps.drop_weights(layer._learner, count))

    def estimator(self, layer: Layer) -> GrowMLPClassifier | GrowMLPRegressor:
        """A fitted estimator with this layer, to predict, save or export."""
        estimator = self._kind(**self._hardware)
        with _options.python_errors():
            estimator._adopt(self._steps.model(layer._learner))
        estimator.__dict__.update(self._fitted)
        return estimator

    def _layers(self, learners: list[_core.Learner]) -> list[Layer]:
        return [Layer(learner, self._steps) for learner in learners]
