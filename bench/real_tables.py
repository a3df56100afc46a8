"""A folder of NAME.train.csv and NAME.test.csv. Targets are named target*, or else come last."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

PROGRAMS = Path(__file__).parents[1] / "build/bin"


def read(path: Path) -> Any:
    """Only an empty cell is missing."""
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


@dataclass
class Result:
    error: float
    parameters: float
    seconds: float
    megabytes: float = 0
    # All that `growmlp fit --json` printed.
    summary: dict[str, Any] = field(default_factory=dict)
    log_loss: float | None = None


@dataclass(frozen=True)
class Table:
    name: str
    train: Path
    test: Path
    targets: tuple[str, ...]
    classifies: bool
    test_rows: int

    def fit(self, program: Path, seed: int, *options: str, keep: Path | None = None) -> Result:
        """On one thread. Reading and scoring are part of the time. `keep` gets the model."""
        command = [str(program), "fit", str(self.train), "--test", str(self.test), "--json"]
        command += ["--target", ",".join(self.targets), "--seed", str(seed), "--threads", "1"]
        command += ["--task", "classify" if self.classifies else "regress", *options]
        with tempfile.TemporaryDirectory() as folder:
            model = str(keep or f"{folder}/model.json")
            with subprocess.Popen(
                [*command, "-o", model], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            ) as run:
                output = run.stdout.read() if run.stdout else b""
                _, status, usage = os.wait4(run.pid, 0)
            if status != 0:
                raise RuntimeError(f"{' '.join(command)} failed")
            scoring = [str(program), "score", model, str(self.test), "--json"]
            score = json.loads(subprocess.run(scoring, capture_output=True, check=True).stdout)
        fit = json.loads(output)
        seconds = usage.ru_utime + usage.ru_stime
        megabytes = usage.ru_maxrss / 1024
        return Result(
            fit["test_error"], fit["parameters"], seconds, megabytes, fit, score.get("log_loss")
        )


def find_tables(folder: Path, numbered_classes: list[str]) -> list[Table]:
    """Targets are classes if they are text, or if the table is among `numbered_classes`."""
    tables = []
    for train in sorted(folder.glob("*.train.csv")):
        name = train.name.removesuffix(".train.csv")
        test = train.with_name(f"{name}.test.csv")
        rows = read(test)
        targets = rows[[name for name in rows if name.startswith("target")] or rows.columns[-1:]]
        text = not pd.api.types.is_numeric_dtype(targets.iloc[:, 0])
        classifies = text or name in numbered_classes
        tables.append(Table(name, train, test, tuple(targets), classifies, len(targets)))
    return tables
