"""Draws test error against size on one table, beside boosted trees. A leaf counts as two
parameters, for its value and its threshold.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path
from statistics import median

from matplotlib import pyplot, ticker
from real_tables import PROGRAMS, Result, Table, find_tables
from tree_peers import default_catboost, run_peer, small_lightgbm

SIZES = [64, 128, 256, 512, 1024, 2048, 4096, 8192]
SEEDS = 3
Point = tuple[float, float]


def ours(table: Table, size: int) -> Point:
    options = ["--max-parameters", str(size)]
    fits = [table.fit(PROGRAMS / "growmlp", seed, *options) for seed in range(SEEDS)]
    return median(fit.parameters for fit in fits), median(fit.error for fit in fits)


def trees(fit: Result) -> Point:
    return 2 * fit.parameters, fit.error


def curves(table: Table) -> dict[str, list[Point]]:
    small = [partial(small_lightgbm, size) for size in [*SIZES, 16384, 32768, 65536]]
    return {
        "growmlp": [ours(table, size) for size in SIZES],
        "LightGBM, tuned at each size": [trees(run_peer(peer, table)) for peer in small],
        "CatBoost, as it comes": [trees(run_peer(default_catboost, table))],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="NAME.train.csv and NAME.test.csv")
    parser.add_argument("name")
    parser.add_argument("picture", type=Path)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    (table,) = [t for t in find_tables(arguments.folder, []) if t.name == arguments.name]
    pyplot.rcParams["svg.fonttype"] = "none"
    figure, axes = pyplot.subplots(figsize=(6.4, 2.9), layout="constrained")
    for (name, points), marker in zip(curves(table).items(), "osD", strict=True):
        print(name, points)
        axes.plot(*zip(*points, strict=True), marker=marker, markersize=5, label=name)
    error = "test error" if table.classifies else "test RMSE"
    axes.set(xscale="log", xlabel="parameters (two for a leaf)", ylabel=f"{error} on {table.name}")
    axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.0f}"))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(arguments.picture, metadata={"Date": None})


if __name__ == "__main__":
    main()
