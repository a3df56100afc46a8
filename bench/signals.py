"""Fits raw recordings within a limit of flash, and runs the integer header on a Cortex-M0+.

The folder has NAME.train.csv and NAME.test.csv, whose columns are `recording`, the channels and
`label`, and windows.csv with each NAME and its window.
"""

import argparse
import io
import json
import subprocess
import tempfile
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np
import pandas as pd
from real_tables import PROGRAMS
from streamed_header import StreamedHeader

# Emulation is slow, so the board sees so many recordings, and at most so many of their windows.
BOARD_RECORDINGS, BOARD_WINDOWS = 10, 3


def growmlp(*arguments: object) -> str:
    command = [str(PROGRAMS / "growmlp"), *map(str, arguments)]
    return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)


def fit(train: Path, window: int, flash: int, seed: int, model: Path) -> Any:
    options = ["--window", window, "--recording", "recording", "--max-flash", flash, "--seed", seed]
    return json.loads(growmlp("fit", train, *options, "--threads", 1, "--json", "-o", model))


def predictions(model: Path, test: Path) -> Any:
    return pd.read_csv(io.StringIO(growmlp("predict", model, test, "--outside")), dtype=str)


def measure(stem: Path, window: int, flash: int, seed: int, folder: Path) -> list[float]:
    model, test = folder / "model.json", stem.with_suffix(".test.csv")
    seconds = fit(stem.with_suffix(".train.csv"), window, flash, seed, model)["seconds"]
    header = StreamedHeader(PROGRAMS / "growmlp", model, folder, "--check", str(test))
    rows = pd.read_csv(test, dtype={"label": str})
    recordings = [
        own.iloc[:, 1:-1].to_numpy(float) for _, own in rows.groupby("recording", sort=False)
    ]
    answers = np.vstack([header.on_host(header.inputs(own)) for own in recordings])
    labels = np.array(json.loads(model.read_text())["classes"])[answers[:, 0]]
    predicted = predictions(model, test)
    error = np.mean(labels != rows.label.to_numpy()[predicted.first_row.astype(int)])
    plain, flagging = header.firmware(flags=False), header.firmware(flags=True)
    for own in recordings[:: len(recordings) // BOARD_RECORDINGS + 1]:
        inputs = header.inputs(own[: BOARD_WINDOWS * window])
        if not np.array_equal(header.on_board(flagging, inputs), header.on_host(inputs)):
            raise RuntimeError(f"{stem.name}: the board's bits differ from the host's")
    instructions = plain.instructions(header.inputs(max(recordings, key=len)[:window]).tobytes())
    return [
        100 * float(error),
        100 * float(np.mean(labels == predicted.label.to_numpy())),
        header.said["flash_bytes"],
        plain.flash_bytes,
        flagging.flash_bytes - plain.flash_bytes,
        header.said["stream_bytes"] + plain.stack_bytes,
        instructions,
        seconds,
    ]


def left_out(stem: Path, window: int, flash: int, folder: Path) -> list[float]:
    """The flagged shares of a class that training lacked, and of the other test windows."""
    train = pd.read_csv(stem.with_suffix(".train.csv"), dtype={"label": str})
    test = stem.with_suffix(".test.csv")
    labels = pd.read_csv(test, dtype={"label": str}).label.to_numpy()
    shares = []
    for label in train.label.unique():
        train[train.label != label].to_csv(folder / "train.csv", index=False)
        fit(folder / "train.csv", window, flash, 0, folder / "model.json")
        predicted = predictions(folder / "model.json", test)
        new, flags = labels[predicted.first_row.astype(int)] == label, predicted.outside == "1"
        shares.append((100 * flags[new].mean(), 100 * flags[~new].mean()))
    return [mean(column) for column in zip(*shares, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["errors", "outside"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--flash", type=int, default=8192)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    print(
        "| Set | Error % | As `predict` % | `flash_bytes` | Flash | Outside | RAM | "
        "Instructions | Seconds |"
        if arguments.what == "errors"
        else "| Set | New windows flagged % | Known windows flagged % |"
    )
    for name, window in pd.read_csv(arguments.folder / "windows.csv").to_numpy():
        with tempfile.TemporaryDirectory() as scratch:
            case = arguments.folder / name, int(window), arguments.flash
            if arguments.what == "errors":
                runs = [measure(*case, seed, Path(scratch)) for seed in range(arguments.seeds)]
            else:
                runs = [left_out(*case, Path(scratch))]
        cells = (f"{median(column):,.1f}".removesuffix(".0") for column in zip(*runs, strict=True))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
