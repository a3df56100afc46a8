"""What users fit tables with today. Each takes standardised rows."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier, MLPRegressor

Array = NDArray[Any]


@dataclass
class Task:
    x: Array
    y: Array
    classifies: bool
    seed: int

    def validation_split(self) -> list[Array]:
        return list(train_test_split(self.x, self.y, test_size=0.2, random_state=self.seed))


@dataclass
class Fitted:
    predict: Callable[[Array], Array]
    # Counted on demand, so that a peer's time is only its training.
    parameters: Callable[[], int]


def mlp(task: Task, x: Array, y: Array, **options: object) -> Fitted:
    kind = MLPClassifier if task.classifies else MLPRegressor
    model = kind(random_state=task.seed, **options).fit(x, y)
    return Fitted(model.predict, lambda: sum(w.size for w in model.coefs_ + model.intercepts_))


def default_mlp(task: Task) -> Fitted:
    return mlp(task, task.x, task.y)


def tuned_mlp(task: Task) -> Fitted:
    x, held_x, y, held_y = task.validation_split()
    alphas = [0.1] if len(task.x) > 10_000 else [0.001, 0.1, 1]
    common = {"activation": "tanh", "solver": "lbfgs", "max_iter": 500}
    grid = [
        {**common, "hidden_layer_sizes": (width,), "alpha": alpha}
        for width, alpha in itertools.product([8, 16, 32, 64], alphas)
    ]

    def error(options: dict[str, object]) -> float:
        guess = mlp(task, x, y, **options).predict(held_x)
        return float(np.mean(guess != held_y if task.classifies else (guess - held_y) ** 2))

    return mlp(task, task.x, task.y, **min(grid, key=error))


def boosted_trees(task: Task) -> Fitted:
    """Its parameters are leaves."""
    if task.y.ndim > 1:
        fits = [boosted_trees(Task(task.x, y, False, task.seed)) for y in task.y.T]
        return Fitted(
            lambda x: np.stack([fit.predict(x) for fit in fits], axis=1),
            lambda: sum(fit.parameters() for fit in fits),
        )
    kind = lightgbm.LGBMClassifier if task.classifies else lightgbm.LGBMRegressor
    x, held_x, y, held_y = task.validation_split()
    model = kind(
        n_estimators=1000, learning_rate=0.05, random_state=task.seed, n_jobs=1, verbose=-1
    )
    stop = lightgbm.early_stopping(50, verbose=False)
    model.fit(x, y, eval_set=[(held_x, held_y)], callbacks=[stop])
    model.set_params(n_estimators=model.best_iteration_).fit(task.x, task.y)
    trees = model.booster_.dump_model
    return Fitted(model.predict, lambda: sum(tree["num_leaves"] for tree in trees()["tree_info"]))


PEERS = {"default MLP": default_mlp, "tuned MLP": tuned_mlp, "LightGBM": boosted_trees}
