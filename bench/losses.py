"""Compares the default fit's other losses with its peers', each on one thread.

`claims` takes the folder of the motor policies, and `quantiles` a folder of tables.
Our figures are medians over seeds.
"""

import argparse
import io
import os
import subprocess
import tempfile
import warnings
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import lightgbm
import numpy as np
import pandas as pd
from real_tables import PROGRAMS, Table, find_tables, read
from sklearn.linear_model import TweedieRegressor
from sklearn.metrics import mean_pinball_loss, mean_tweedie_deviance
from sklearn.model_selection import train_test_split

LEAST_TEST_ROWS = 500


def our_predictions(table: Table, program: Path, seed: int, *options: str) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        model = f"{folder}/model.json"
        fit = [program, "fit", table.train, "--target", table.targets[0], "--task", "regress"]
        fit += ["--seed", str(seed), "--threads", "1", "-o", model, *options]
        subprocess.run(list(map(str, fit)), capture_output=True, check=True)
        done = subprocess.run(
            [program, "predict", model, table.test], capture_output=True, check=True
        )
    return pd.read_csv(io.BytesIO(done.stdout)).iloc[:, 0].to_numpy()


def both_sets(table: Table, *others: str) -> tuple[Any, Any, int]:
    """The inputs and targets of the training rows and then the test rows, and where they meet."""
    whole = pd.concat([read(table.train), read(table.test)], ignore_index=True)
    x = whole.drop(columns=[*table.targets, *others])
    for column in x.select_dtypes(exclude=["number", "bool"]):
        x[column] = x[column].astype(object).fillna("?").astype("category")
    return x, whole[table.targets[0]].to_numpy(float), len(whole) - table.test_rows


def stopped_lightgbm(x: Any, y: Any, weights: Any, **options: Any) -> Any:
    model = lightgbm.LGBMRegressor(
        n_estimators=2000, learning_rate=0.05, n_jobs=1, verbose=-1, **options
    )
    own_x, held_x, own_y, held_y, own_w, held_w = train_test_split(
        x, y, weights, test_size=0.2, random_state=0
    )
    stop = lightgbm.early_stopping(50, verbose=False)
    model.fit(
        own_x,
        own_y,
        own_w,
        eval_set=[(held_x, held_y)],
        eval_sample_weight=[held_w],
        callbacks=[stop],
    )
    return model.set_params(n_estimators=model.best_iteration_).fit(x, y, weights)


def compare_claims(arguments: argparse.Namespace) -> None:
    train, test = (arguments.folder / f"motor.{part}.csv" for part in ("train", "test"))
    exposure = pd.concat([read(train), read(test)]).exposure.to_numpy()
    print("| Target | Constant | GLM | LightGBM | growmlp | Share of the best gain | Parameters |")
    print("|---" * 7 + "|")
    for target, other, power in [("claims", "cost", 1.0), ("cost", "claims", 1.5)]:
        table = Table("motor", train, test, (target,), False, len(read(test)))
        x, y, cut = both_sets(table, other, "exposure")
        rate, weights = (y / exposure)[:cut], exposure[:cut]
        wide = pd.get_dummies(x, dtype=float)
        wide = (wide - wide.mean()) / wide.std()
        glm = TweedieRegressor(power=power, alpha=1e-3, max_iter=1000).fit(
            wide[:cut], rate, weights
        )
        trees = stopped_lightgbm(
            x[:cut], rate, weights, num_leaves=4, objective="tweedie" if power > 1 else "poisson"
        )
        rates = np.average(rate, weights=weights), glm.predict(wide[cut:]), trees.predict(x[cut:])
        peers = [mean_tweedie_deviance(y[cut:], own * exposure[cut:], power=power) for own in rates]
        options = "--ignore", other, "--exposure", "exposure", *arguments.options
        fits = [table.fit(arguments.program, seed, *options) for seed in range(arguments.seeds)]
        ours = median(fit.summary["test_loss"] for fit in fits)
        share = (peers[0] - ours) / (peers[0] - min(peers))
        cells = " | ".join(f"{loss:.4g}" for loss in [*peers, ours])
        print(f"| {target} | {cells} | {share:.2f} | {median(fit.parameters for fit in fits)} |")


def compare_quantiles(arguments: argparse.Namespace) -> None:
    print("| Table | Quantile | Share below | Pinball loss | LightGBM's share | Its loss |")
    print("|---" * 6 + "|")
    ratios = []
    for table in find_tables(arguments.folder, arguments.classes):
        if table.classifies or table.test_rows < LEAST_TEST_ROWS:
            continue
        x, y, cut = both_sets(table)
        for quantile in arguments.quantiles:
            option = f"--loss=quantile:{quantile}", *arguments.options
            ours = [
                our_predictions(table, arguments.program, seed, *option)
                for seed in range(arguments.seeds)
            ]
            trees = stopped_lightgbm(
                x[:cut], y[:cut], np.ones(cut), objective="quantile", alpha=quantile
            )
            shares, losses = [], []
            for runs in ours, [trees.predict(x[cut:])]:
                shares.append(median(np.mean(y[cut:] < run) for run in runs))
                losses.append(
                    median(mean_pinball_loss(y[cut:], run, alpha=quantile) for run in runs)
                )
            ratios.append(losses[0] / losses[1])
            cells = f"{shares[0]:.3f} | {losses[0]:.4g} | {shares[1]:.3f} | {losses[1]:.4g}"
            print(f"| {table.name} | {quantile} | {cells} |", flush=True)
    wins = sum(ratio < 1 for ratio in ratios)
    print(
        f"\nLoss over LightGBM's: median {median(ratios):.3f}, mean {geometric_mean(ratios):.3f}, "
        f"{wins} wins of {len(ratios)}"
    )


def main() -> None:
    comparisons = {"claims": compare_claims, "quantiles": compare_quantiles}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("comparison", choices=comparisons)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--classes", nargs="*", default=[], help="tables with numbered classes")
    parser.add_argument("--quantiles", nargs="*", type=float, default=[0.1, 0.9])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--program", type=Path, default=PROGRAMS / "growmlp")
    arguments, options = parser.parse_known_args()
    # Any others go to `growmlp fit`.
    arguments.options = options
    warnings.simplefilter("ignore")
    comparisons[arguments.comparison](arguments)


if __name__ == "__main__":
    main()
