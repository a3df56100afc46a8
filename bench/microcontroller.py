"""Measures exported C headers on an emulated Cortex-M0+, for each table of a folder.

`sizes` exports the default fit's model in each precision. `budgets` fits within a limit of flash,
beside the best of emlearn's models that is within it too.
"""

import argparse
import csv
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, mean

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
from exported_header import Header
from real_tables import PROGRAMS, Table, find_tables

COUNTED_ROWS = 3


@dataclass
class Measured:
    error: float
    flash: int
    said_flash: int
    stack: int
    instructions: float


def measure(table: Table, model: Path, precision: str, program: Path) -> Measured:
    with table.test.open() as file:
        rows = list(csv.DictReader(file))
    with tempfile.TemporaryDirectory() as folder:
        header = Header(program, model, precision, Path(folder))
        firmware = header.firmware()
    inputs = header.inputs(rows)
    outputs = header.predict(inputs)
    if table.classifies:
        labels = np.array(header.output_names)[outputs.argmax(axis=1)]
        error = np.mean(labels != [row[table.targets[0]] for row in rows])
    else:
        truth = np.array([[row[name] for name in header.output_names] for row in rows], float)
        error = np.sqrt(np.mean((outputs - truth) ** 2))
    counted = header.board_inputs(inputs[:COUNTED_ROWS])
    instructions = mean(firmware.instructions(row.tobytes()) for row in counted)
    said = header.said["flash_bytes"]
    return Measured(float(error), firmware.flash_bytes, said, firmware.stack_bytes, instructions)


def fitted(table: Table, arguments: argparse.Namespace, *options: str) -> Path:
    model: Path = arguments.models / ("".join([table.name, *options]) + ".json")
    if not model.exists():
        table.fit(arguments.program, 0, *options, keep=model)
    return model


def sizes(tables: list[Table], arguments: argparse.Namespace) -> None:
    print("Flash / its estimate's ratio / instructions a row / test error's ratio to float32's\n")
    print("| Table | f32 | i16 | i8 |\n|---|---|---|---|")
    for table in tables:
        model = fitted(table, arguments)
        row = [measure(table, model, each, arguments.program) for each in ("f32", "i16", "i8")]
        cells = [
            f"{m.flash:,} / {m.said_flash / m.flash:.2f} / {m.instructions:,.0f}"
            f" / {m.error / row[0].error:.3f}"
            for m in row
        ]
        print(f"| {table.name} | {' | '.join(cells)} |", flush=True)


def budgets(tables: list[Table], arguments: argparse.Namespace) -> None:
    from emlearn_peer import Contestants

    print("Test error / flash / instructions a row\n")
    print("| Table | Limit | growmlp | emlearn | Its model |\n|---|---|---|---|---|")
    ratios: dict[int, list[float]] = {limit: [] for limit in arguments.limits}
    for table in (each for each in tables if len(each.targets) == 1):
        contestants = Contestants(table)
        for limit in arguments.limits:
            model = fitted(table, arguments, "--max-flash", str(limit))
            ours = measure(table, model, "i16", arguments.program)
            peer = contestants.best_within(limit)
            cells = [f"{m.error:.4g} / {m.flash:,} / {m.instructions:,.0f}" for m in (ours, peer)]
            print(f"| {table.name} | {limit} | {' | '.join(cells)} | {peer.name} |", flush=True)
            ratios[limit].append(ours.error / peer.error)
    for limit, own in ratios.items():
        wins = sum(ratio < 1 for ratio in own)
        print(f"\n{limit}: {geometric_mean(own):.3f} of emlearn's error, {wins} wins of {len(own)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["sizes", "budgets"])
    parser.add_argument("folder", type=Path, help="NAME.train.csv and NAME.test.csv")
    parser.add_argument("models", type=Path, help="a folder that keeps the fitted models")
    parser.add_argument("--only", nargs="*", help="the names of some tables")
    parser.add_argument("--classes", nargs="*", default=[], help="tables with numbered classes")
    parser.add_argument("--limits", nargs="*", type=int, default=[2048, 8192])
    parser.add_argument("--program", type=Path, default=PROGRAMS / "growmlp")
    arguments = parser.parse_args()
    arguments.models.mkdir(parents=True, exist_ok=True)
    tables = find_tables(arguments.folder, arguments.classes)
    tables = [table for table in tables if table.name in (arguments.only or [table.name])]
    {"sizes": sizes, "budgets": budgets}[arguments.what](tables, arguments)


if __name__ == "__main__":
    main()
