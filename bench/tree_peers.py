"""Boosted trees and a linear model as people use them, on one thread.

Text columns are categories. A date gives its weekday, its day of the year and a count of days.
"""

import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import catboost
import lightgbm
import numpy as np
import pandas as pd
from real_tables import Result, Table, read
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


@dataclass
class Problem:
    """One target. A table with several gets a model for each."""

    x: Any
    y: Any
    classifies: bool
    targets: int
    in_time: bool

    def error(self, guess: Any, truth: Any) -> float:
        return float(np.mean(guess != truth if self.classifies else (guess - truth) ** 2))

    def lightgbm(self, **options: object) -> Any:
        kind = lightgbm.LGBMClassifier if self.classifies else lightgbm.LGBMRegressor
        return kind(n_jobs=1, random_state=0, verbose=-1, **options)

    def validation_split(self) -> list[Any]:
        return list(
            train_test_split(
                self.x, self.y, test_size=0.2, shuffle=not self.in_time, random_state=0
            )
        )


def default_catboost(problem: Problem) -> Any:
    kind = catboost.CatBoostClassifier if problem.classifies else catboost.CatBoostRegressor
    quiet = {"verbose": 0, "allow_writing_files": False}
    categories = list(problem.x.select_dtypes("category"))
    model = kind(thread_count=1, random_seed=0, cat_features=categories, **quiet)
    return model.fit(problem.x, problem.y)


def stopped_lightgbm(problem: Problem) -> Any:
    x, held_x, y, held_y = problem.validation_split()
    model = problem.lightgbm(n_estimators=1000, learning_rate=0.05)
    stop = lightgbm.early_stopping(50, verbose=False)
    model.fit(x, y, eval_set=[(held_x, held_y)], callbacks=[stop])
    return model.set_params(n_estimators=model.best_iteration_).fit(problem.x, problem.y)


def small_lightgbm(parameters: int, problem: Problem) -> Any:
    """A leaf counts as two parameters. Validation chooses the trees' size and the rate."""
    classes = len(set(problem.y)) if problem.classifies else 1
    leaves = parameters // 2 // problem.targets // (classes if classes > 2 else 1)
    x, held_x, y, held_y = problem.validation_split()
    rivals = [
        problem.lightgbm(num_leaves=size, n_estimators=leaves // size, learning_rate=rate)
        for size, rate in itertools.product([2, 4, 8, 16, 32], [0.1, 0.3, 0.6, 1])
        if size <= leaves
    ]
    best = min(rivals, key=lambda model: problem.error(model.fit(x, y).predict(held_x), held_y))
    return best.fit(problem.x, problem.y)


def linear(problem: Problem) -> Any:
    """Cross-validation chooses its ridge."""
    categories = OneHotEncoder(handle_unknown="ignore"), list(problem.x.select_dtypes("category"))
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    model = (
        LogisticRegressionCV(Cs=np.logspace(-3, 1, 5), cv=3, scoring="neg_log_loss", max_iter=300)
        if problem.classifies
        else RidgeCV(np.logspace(-6, 4, 21))
    )
    columns = make_column_transformer(categories, remainder=numbers)
    return make_pipeline(columns, model).fit(problem.x, problem.y)


PEERS: dict[str, Callable[[Problem], Any]] = {
    "catboost": default_catboost,
    "lightgbm": stopped_lightgbm,
    "linear": linear,
    "lightgbm-256": partial(small_lightgbm, 256),
    "lightgbm-1024": partial(small_lightgbm, 1024),
}


def count_leaves(model: Any) -> int:
    if hasattr(model, "booster_"):
        return sum(tree["num_leaves"] for tree in model.booster_.dump_model()["tree_info"])
    if hasattr(model, "steps"):
        return int(np.size(model[-1].coef_) + np.size(model[-1].intercept_))
    return int(sum(model.get_tree_leaf_counts()))


def with_date_fields(x: Any) -> Any:
    for column in x.select_dtypes(exclude=["number", "bool"]):
        dates = pd.to_datetime(x[column], format="%Y-%m-%d", errors="coerce")
        if dates.notna().all():
            fields = dates.dt.weekday, dates.dt.dayofyear, (dates - dates.min()).dt.days
            x = pd.concat([x.drop(columns=column), *(f.rename(None) for f in fields)], axis=1)
    return x


def run_peer(peer: Callable[[Problem], Any], table: Table, in_time: bool = False) -> Result:
    """Its time is the training's alone, and its parameters are leaves or coefficients."""
    whole = pd.concat([read(table.train), read(table.test)], ignore_index=True)
    x = with_date_fields(whole.drop(columns=list(table.targets)))
    x.columns = [f"x{place}" for place in range(x.shape[1])]
    for column in x.select_dtypes(exclude=["number", "bool"]):
        x[column] = x[column].astype(object).fillna("?").astype("category")
    cut = len(whole) - table.test_rows
    result = Result(0, 0, 0)
    for target in table.targets:
        y = pd.factorize(whole[target])[0] if table.classifies else whole[target].to_numpy(float)
        problem = Problem(x[:cut], y[:cut], table.classifies, len(table.targets), in_time)
        start = time.process_time()
        model = peer(problem)
        result.seconds += time.process_time() - start
        result.error += problem.error(np.ravel(model.predict(x[cut:])), y[cut:]) / problem.targets
        result.parameters += count_leaves(model)
        if table.classifies:
            given = model.predict_proba(x[cut:])[np.arange(table.test_rows), y[cut:]]
            result.log_loss = float(-np.mean(np.log(np.maximum(given, 1e-6))))
    if not table.classifies:
        result.error **= 0.5
    return result
