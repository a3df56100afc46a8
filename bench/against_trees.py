"""Compares the default fit with CatBoost and LightGBM on folders of tables, each on one thread.

Our figures are medians over seeds, and summaries are geometric means over tables.
"""

import argparse
import dataclasses
import json
import os
import warnings
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path
from statistics import geometric_mean, median

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

from real_tables import PROGRAMS, Result, Table, find_tables
from tree_peers import PEERS, run_peer

# Each of our fits, with its options and the peers of which it must beat the better.
TREES = ["catboost", "lightgbm"]
FITS = {
    "normal": ([], TREES),
    "quick": (["--effort", "quick"], TREES),
    "thorough": (["--effort", "thorough"], TREES),
    "256": (["--max-parameters", "256"], ["lightgbm-256"]),
    "1024": (["--max-parameters", "1024"], ["lightgbm-1024"]),
    "baseline": ([], TREES),
}
# By table, contestant and seed.
Results = dict[tuple[str, str, int], Result]


def run(table: Table, contestant: str, seed: int, program: Path, in_time: bool) -> Result:
    if contestant in FITS:
        return table.fit(program, seed, *FITS[contestant][0])
    warnings.simplefilter("ignore")
    return run_peer(PEERS[contestant], table, in_time)


def run_all(tables: list[Table], arguments: argparse.Namespace) -> Results:
    results: Results = {}
    if arguments.journal.is_file():
        for line in arguments.journal.read_text().splitlines():
            (name, contestant, seed), fields = json.loads(line)
            results[name, contestant, seed] = Result(**fields)
    peers = {peer for fit in arguments.fits for peer in FITS[fit][1]} | {"linear"}
    wanted = [(peer, 0) for peer in sorted(peers)]
    wanted += [(fit, seed) for seed in range(arguments.seeds) for fit in arguments.fits]
    # A fit's peak memory starts from its parent's, so no worker may have run a peer before.
    workers = ProcessPoolExecutor(arguments.jobs, max_tasks_per_child=1)
    with workers as pool, arguments.journal.open("a") as journal:
        pending = {}
        for contestant, seed in wanted:
            program = arguments.baseline if contestant == "baseline" else arguments.program
            for table in tables:
                if (key := (table.name, contestant, seed)) not in results:
                    in_time = table.name in arguments.in_time
                    pending[pool.submit(run, table, contestant, seed, program, in_time)] = key
        for done in as_completed(pending):
            results[pending[done]] = done.result()
            print(json.dumps([pending[done], dataclasses.asdict(done.result())]), file=journal)
            journal.flush()
    return results


def typical(results: Results, table: Table, contestant: str) -> Result:
    runs = [result for key, result in results.items() if key[:2] == (table.name, contestant)]
    return Result(
        median(run.error for run in runs),
        median(run.parameters for run in runs),
        median(run.seconds for run in runs),
        max(run.megabytes for run in runs),
        {"estimated_error": median(run.summary.get("estimated_error", 0) for run in runs)},
        median(run.log_loss or 0 for run in runs) if table.classifies else None,
    )


def loss_of(result: Result) -> float:
    return result.error if result.log_loss is None else result.log_loss


def cell_of(result: Result) -> str:
    log_loss = "" if result.log_loss is None else f" ({result.log_loss:.4g})"
    return f"{result.error:.5g}{log_loss} / {result.parameters:,.0f} / {result.seconds:.1f}"


def summary_of(ratios: list[float]) -> str:
    return (
        f"median {median(ratios):.3f}, mean {geometric_mean(ratios):.3f}, worst {max(ratios):.2f}, "
        f"{sum(ratio < 1 for ratio in ratios)} wins of {len(ratios)}"
    )


def report(tables: list[Table], results: Results, fit: str) -> None:
    peers = FITS[fit][1]
    print(f"\n{fit}: test error (log loss) / parameters or leaves / CPU seconds\n")
    print(f"| Table | growmlp | {' | '.join(peers)} | Error ratio | Loss ratio | Test / estimate |")
    print("|---" * (len(peers) + 5) + "|")
    ours, errors, losses, times, honesty = [], [], [], [], []
    for table in tables:
        row = [typical(results, table, contestant) for contestant in [fit, *peers]]
        # A test with no mistake counts as half of one, so that ratios stay finite.
        floor = 0.5 / table.test_rows if table.classifies else 0
        ours.append(row[0])
        errors.append(max(row[0].error, floor) / max(min(peer.error for peer in row[1:]), floor))
        rivals = [*row[1:], typical(results, table, "linear")]
        losses.append(loss_of(row[0]) / min(loss_of(rival) for rival in rivals))
        times.append(row[0].seconds / row[1].seconds)
        honesty.append(max(row[0].error, floor) / max(row[0].summary["estimated_error"], floor))
        ratios = f"{errors[-1]:.3f} | {losses[-1]:.3f} | {honesty[-1]:.2f}"
        print(f"| {table.name} | {' | '.join(map(cell_of, row))} | {ratios} |")
    print(
        f"\nError over the better peer's: {summary_of(errors)}.\n"
        f"RMSE or log loss over the best of those and a linear model: {summary_of(losses)}.\n"
        f"{geometric_mean(r.parameters for r in ours):.0f} parameters, "
        f"{geometric_mean(r.seconds for r in ours):.2f} s or {geometric_mean(times):.2f} of "
        f"{peers[0]}'s time, at most {max(r.megabytes for r in ours):.0f} MB.\n"
        f"The test error is {median(honesty):.3f} of the estimate in the median, and within 0.8 to "
        f"1.25 of it on {sum(0.8 <= ratio <= 1.25 for ratio in honesty)} tables."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="NAME.train.csv and NAME.test.csv")
    parser.add_argument("--classes", nargs="*", default=[], help="tables with numbered classes")
    parser.add_argument(
        "--in-time", nargs="*", default=[], help="LightGBM stops by their last rows"
    )
    parser.add_argument("--fits", nargs="*", choices=FITS, default=["normal"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=1, help="fits at a time")
    parser.add_argument("--program", type=Path, default=PROGRAMS / "growmlp")
    parser.add_argument("--baseline", type=Path, help="another growmlp, for --fits baseline")
    parser.add_argument(
        "--journal", type=Path, default=Path(os.devnull), help="keep results here, and resume"
    )
    arguments = parser.parse_args()
    folders = [find_tables(folder, arguments.classes) for folder in arguments.folders]
    results = run_all([table for tables in folders for table in tables], arguments)
    for fit in arguments.fits:
        for tables in folders:
            report(tables, results, fit)


if __name__ == "__main__":
    main()
