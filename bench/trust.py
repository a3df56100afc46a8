"""How often intervals hold, and how often ordinary and odd rows are flagged as outside."""

import argparse
import io
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from real_tables import PROGRAMS, Table, find_tables, read

FEWEST_ROWS_FOR_COVERAGE = 500
TIGHT_CORRELATION = 0.95


def predictions(program: Path, model: Path, rows: Path, *options: str) -> Any:
    command = [str(program), "predict", str(model), str(rows), *options]
    return pd.read_csv(io.BytesIO(subprocess.run(command, check=True, capture_output=True).stdout))


def coverage(program: Path, model: Path, table: Table) -> str:
    if table.classifies or table.test_rows < FEWEST_ROWS_FOR_COVERAGE:
        return ""
    ends = predictions(program, model, table.test, "--interval", "0.9")
    truth = read(table.test)
    held = [
        truth[name].between(ends[f"{name}_low"], ends[f"{name}_high"]) for name in table.targets
    ]
    return f"{np.mean(held):.1%}"


def with_broken_relation(table: Table) -> Any:
    """Test rows in which one of the two most correlated inputs comes from a distant row."""
    rows = read(table.test)
    inputs = read(table.train).drop(columns=list(table.targets)).select_dtypes("number")
    inputs = inputs.loc[:, inputs.nunique() > 20]
    pairs = inputs.corr(method="spearman").abs().where(~np.eye(inputs.shape[1], dtype=bool)).stack()
    if not pairs.max() > TIGHT_CORRELATION:
        return None
    name = pairs.idxmax()[0]
    rows = rows.sort_values(name)
    rows[name] = np.roll(rows[name], len(rows) // 2)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--program", type=Path, default=PROGRAMS / "growmlp")
    parser.add_argument("--classes", nargs="*", default=[], help="tables with numbered classes")
    parser.add_argument("--only", nargs="*")
    arguments = parser.parse_args()
    program = arguments.program
    print("| Table | Covered at 90% | At 256 parameters | Ordinary flagged | Broken flagged |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        model, broken = Path(folder, "model.json"), Path(folder, "broken.csv")
        for table in find_tables(arguments.folder, arguments.classes):
            if arguments.only and table.name not in arguments.only:
                continue
            table.fit(program, 0, keep=model)
            covered = coverage(program, model, table)
            flagged = [
                f"{predictions(program, model, table.test, '--outside').outside.mean():.1%}",
                "",
            ]
            if (rows := with_broken_relation(table)) is not None:
                rows.to_csv(broken, index=False)
                flagged[1] = (
                    f"{predictions(program, model, broken, '--outside').outside.mean():.1%}"
                )
            if covered:
                table.fit(program, 0, "--max-parameters", "256", keep=model)
            cells = [table.name, covered, coverage(program, model, table), *flagged]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
