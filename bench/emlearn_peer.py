"""emlearn's forests and networks, each grown until it fills a limit of flash.

It gets every benefit of doubt: its preprocessing is free, its error is that of the scikit-learn
model before conversion, and its best model is chosen on the test rows. Its fixed-point networks
have no arithmetic as of 0.23, so networks are float32.
"""

import contextlib
import itertools
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import emlearn
import numpy as np
import pandas as pd
from cortex_m0 import Firmware
from real_tables import Table, read
from sklearn import ensemble, neural_network, tree
from sklearn.preprocessing import StandardScaler

# Importing emlearn makes every underflow an error, which scikit-learn's softmax does not survive.
np.seterr(all="ignore")

TREE_COUNTS = [1, 2, 4, 8, 16]
TRIES = 5


@dataclass
class Candidate:
    name: str
    error: float
    flash: int
    instructions: float


def converted(model: Any, **options: str) -> str:
    # emlearn leaves a trial build in the current folder.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        return str(emlearn.convert(model, **options).save(name="peer"))


class Contestants:
    """For a table with one target."""

    def __init__(self, table: Table) -> None:
        train, test = read(table.train), read(table.test)
        cells = pd.concat([train, test])
        target = cells.pop(table.targets[0])
        self._classifies = table.classifies
        self._rows = len(train)
        self._y = pd.factorize(target)[0] if table.classifies else target.to_numpy(float)
        numbers = pd.get_dummies(cells).astype(float)
        numbers = numbers.fillna(numbers[: self._rows].median()).fillna(0)
        self._scaled = StandardScaler().fit(numbers[: self._rows]).transform(numbers)
        # Whole ranks suit emlearn's int16 thresholds, and lose nothing that a tree could use.
        ranks = numbers.rank(method="dense").to_numpy()
        self._ranks = np.ceil(ranks / np.maximum(1, ranks.max(axis=0) / 16000)) * 2
        self._builds = [cache(build) for build in self._builders()]

    def best_within(self, limit: int) -> Candidate:
        found = [each for build in self._builds for each in self._filling(build, limit)]
        return min(found, key=lambda each: each.error)

    def _builders(self) -> Iterator[Callable[[int], Candidate]]:
        # The compact form has room for 127 inputs.
        methods = ["inline", *(["loadable"] if self._ranks.shape[1] <= 127 else [])]
        for method, trees, extra in itertools.product(methods, TREE_COUNTS, (False, True)):
            yield partial(self._forest, method, trees, extra)
        for layers in (1, 2):
            yield partial(self._network, layers)

    @staticmethod
    def _filling(build: Callable[[int], Candidate], limit: int) -> Iterator[Candidate]:
        """Flash is nearly linear in the size, so secants soon come close to the limit."""
        least = build(2)
        size, tried = 8, {2}
        while least.flash <= limit and size not in tried and len(tried) <= TRIES:
            tried.add(size)
            candidate = build(size)
            if candidate.flash <= limit:
                yield candidate
            slope = max(candidate.flash - least.flash, 1) / (size - 2)
            size = int(np.clip(2 + 0.99 * (limit - least.flash) / slope, 2, 16 * size))

    def _forest(self, method: str, trees: int, extra: bool, leaves: int) -> Candidate:
        task = "Classifier" if self._classifies else "Regressor"
        if trees == 1 and not extra:
            model = getattr(tree, "DecisionTree" + task)()
        else:
            kind = getattr(ensemble, ("ExtraTrees" if extra else "RandomForest") + task)
            model = kind(trees, max_features=1.0 if extra else 0.5)
        model.set_params(max_leaf_nodes=leaves, random_state=0)
        model.fit(self._ranks[: self._rows], self._y[: self._rows])
        code = converted(model, method=method)
        result = "int32_t" if self._classifies else "float"
        call = f"peer_predict(x, {model.n_features_in_})"
        code += f"\n{result} run(const int16_t *x) {{ return {call}; }}"
        guesses = model.predict(self._ranks[self._rows :])
        name = f"{trees} × {leaves} leaves, {'extra trees, ' if extra else ''}{method}"  # noqa: RUF001
        return self._measured(name, code, guesses, self._ranks[-1].astype(np.int16))

    def _network(self, layers: int, units: int) -> Candidate:
        kind = neural_network.MLPClassifier if self._classifies else neural_network.MLPRegressor
        y = self._y[: self._rows]
        centre, spread = (0, 1) if self._classifies else (y.mean(), y.std())
        # About the same number of steps for any table.
        epochs = max(30, 2_000_000 // self._rows)
        model = kind(alpha=0.003, learning_rate_init=0.005, max_iter=epochs, random_state=0)
        model.set_params(hidden_layer_sizes=(units,) * layers)
        with warnings.catch_warnings(action="ignore"):
            model.fit(self._scaled[: self._rows], (y - centre) / spread)
        task, call = ("classifier", "predict") if self._classifies else ("regressor", "regress1")
        code = converted(model, method="loadable", return_type=task)
        call = f"eml_net_{call}(&peer, x, {model.n_features_in_})"
        code += f"\nfloat run(const float *x) {{ return {call}; }}"
        guesses = model.predict(self._scaled[self._rows :]) * spread + centre
        name = f"network of {layers} × {units} units"  # noqa: RUF001
        return self._measured(name, code, guesses, self._scaled[-1].astype(np.float32))

    def _measured(self, name: str, code: str, guesses: Any, row: Any) -> Candidate:
        truth = self._y[self._rows :]
        squares = guesses != truth if self._classifies else (guesses - truth) ** 2
        error = np.mean(squares) if self._classifies else np.sqrt(np.mean(squares))
        with tempfile.TemporaryDirectory() as folder:
            firmware = Firmware(Path(folder), code, "-w", f"-I{emlearn.includedir}")
        return Candidate(name, error, firmware.flash_bytes, firmware.instructions(row.tobytes()))
