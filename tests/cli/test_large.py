"""Tables that are sampled and streamed, and fits that are killed."""

import contextlib
import json
import os
import pty
import re
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest

QUICK = ["--effort", "quick"]


@pytest.mark.parametrize("options", [[], ["--memory", "1M"], ["--max-parameters", 60]])
def test_a_sorted_table_fits_down_to_its_noise(sh, options):
    train, test = sh.products("train.npy", 70_000), sh.products("test.npy", 5000, seed=1)
    fit = sh.json("fit", train, "--test", test, *QUICK, *options)
    small = "--max-parameters" in options
    assert fit["test_error"] < (0.45 if small else 0.315) < 1 < fit["linear_error"]
    assert fit["rows"] == 70_000
    assert fit["parameters"] <= 60 or not small


def test_threads_do_not_change_a_large_fit(sh):
    for threads in (1, 3):
        sh.run(
            "fit",
            sh.products("t.npy", 20_000),
            *QUICK,
            "--memory",
            "2M",
            "--threads",
            threads,
            "-o",
            threads,
        )
    assert (sh.folder / "1").read_text() == (sh.folder / "3").read_text()


def test_a_rare_class_at_the_end_of_the_file_is_learnt(sh):
    x = np.random.default_rng(0).normal(size=(200_000, 3))
    x[-40:] = x[-40:] / 3 + 6
    label = np.where(np.arange(len(x)) < len(x) - 40, x[:, 0] * x[:, 1] > 0, 2)
    np.save(sh.folder / "t.npy", np.column_stack([x, label])[np.argsort(label)])
    sh.run("fit", "t.npy", *QUICK, "-o", "m.json")
    score = sh.json("score", "m.json", "t.npy")
    assert score["error"] < 0.02
    assert score["confusion"][2] == [0, 0, 40]


def test_a_large_linear_table_gets_least_squares_on_all_its_rows(sh):
    draw = np.random.default_rng(0)
    x = draw.normal(size=(100_000, 4))
    y = x @ [1, -2, 0, 3] + draw.normal(size=len(x))
    np.save(sh.folder / "t.npy", np.column_stack([x, y]))
    least = np.linalg.lstsq(np.column_stack([x, np.ones(len(x))]), y)[1][0]
    fit = sh.json("fit", "t.npy", *QUICK)
    assert (fit["hidden"], fit["train_error"]) == ([], pytest.approx((least / len(x)) ** 0.5))


def test_groups_and_weights_hold_on_a_large_table(sh):
    table = np.load(sh.folder / sh.products("t.npy", 140_000))
    spoilt = np.arange(len(table)) % 2
    table[:, -1] += 5 * spoilt
    np.save(sh.folder / "t.npy", np.column_stack([table, 1 - spoilt, np.arange(len(table)) % 31]))
    options = ["--weights", 7, "--groups", 8, "--test", sh.products("test.npy", 3000, seed=1)]
    assert sh.json("fit", "t.npy", *QUICK, *options)["test_error"] < 0.33


def test_the_papers_methods_stream_too(sh):
    fit = ["fit", sh.products("t.npy", 30_000), "--method"]
    # DI then finds its units on two fifths of the rows, and its read-out on all of them.
    di = sh.json(*fit, "di", "--memory", "60M", "--max-units", 150, "--linear-output", "-o", "m")
    design = np.array(sh.csv("predict", "m", "t.npy", "--states", 1)[1:], float)
    design[:, 0] = 1
    y = np.load(sh.folder / "t.npy")[:, -1].astype(float)
    least = np.linalg.lstsq(design, y)[1][0]
    assert di["train_error"] == pytest.approx((least / len(y)) ** 0.5, rel=1e-6)
    assert di["train_error"] < 0.75 * y.std()
    grow = [*fit, "iro", "--max-units", 8, "--evaluations", 40, "--memory"]
    streamed, resident = (sh.json(*grow, memory)["train_error"] for memory in ("1M", "1G"))
    assert streamed == resident < 0.5 * y.std()


def test_a_long_csv_goes_through_scratch_and_predict_streams_it(sh):
    x = np.arange(600_000) % 1000
    (sh.folder / "t.csv").write_text("x,y\n" + "".join(f"{i},{2 * i + 0.5}\n" for i in x))
    sh.run("fit", "t.csv", "-o", "m.json", env={**os.environ, "TMPDIR": str(sh.folder)})
    assert {path.name for path in sh.folder.iterdir()} == {"t.csv", "m.json"}
    lines = sh.run("predict", "m.json", "t.csv").stdout.split()
    assert np.allclose(np.array(lines[1:], float), 2 * x + 0.5, atol=1e-3)


def test_progress_on_a_terminal(sh):
    reader, terminal = pty.openpty()
    with subprocess.Popen([sh.bin / "growmlp", "fit", sh.wave()], cwd=sh.folder, stderr=terminal):
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):
            while block := os.read(reader, 4096):
                shown += block
    assert re.search(rb"200 rows, [1-9]\d* units, error 0\.\d+, \d+\.\d s", shown)


def steps_in(path):
    return len(json.loads(path.read_text())["steps"]) if path.exists() else -1


@pytest.mark.parametrize("memory", ["400M", "1M"])
def test_a_killed_fit_resumes_to_the_same_model(sh, memory):
    fit = ["fit", sh.products("t.npy", 3000), *QUICK, "--memory", memory, "--threads", "1", "-o"]
    sh.run(*fit, "unbroken.json")
    fit += ["resumed.json", "--checkpoint", "c.json"]
    checkpoint = sh.folder / "c.json"
    saved = -1
    for least in (0, 1, 10):
        # Each run must save more than the one before, and still be at work when it is killed.
        wanted = max(least, saved + 1)
        with subprocess.Popen([sh.bin / "growmlp", *fit], cwd=sh.folder) as process:
            while process.poll() is None and steps_in(checkpoint) < wanted:
                time.sleep(0.002)
            process.kill()
        assert process.returncode == -signal.SIGKILL
        assert not (sh.folder / "resumed.json").exists()
        saved = steps_in(checkpoint)
        assert saved >= wanted
    assert sh.run(*fit).stderr == ""
    assert steps_in(checkpoint) > saved
    unbroken = (sh.folder / "unbroken.json").read_text()
    assert (sh.folder / "resumed.json").read_text() == unbroken
    # Any training that was done again, and not recalled, would add a step.
    finished = checkpoint.read_text()
    sh.run(*fit)
    assert (checkpoint.read_text(), (sh.folder / "resumed.json").read_text()) == (
        finished,
        unbroken,
    )


def test_a_checkpoint_refuses_changed_data_and_options(sh):
    fit = ["fit", sh.wave(), *QUICK, "--checkpoint", "c.json"]
    sh.run(*fit)
    before = (sh.folder / "c.json").read_text()
    assert "was made with --seed 0" in sh.refusal(*fit, "--seed", 1)
    assert "was made with no --max-units" in sh.refusal(*fit, "--max-units", 3)
    sh.wave(seed=1)
    assert "was made with other data" in sh.refusal(*fit)
    assert (sh.folder / "c.json").read_text() == before
    altered = json.loads(before)
    altered["steps"][-1]["learners"][0]["weights"][0] += 1e-9
    (sh.folder / "c.json").write_text(json.dumps(altered))
    assert "which have been altered" in sh.refusal(*fit)
    (sh.folder / "c.json").write_text(before[:-9])
    assert "c.json: not a usable checkpoint" in sh.refusal(*fit)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_checkpoints_of_every_format_version_open_whole_and_steer_nothing(sh, version):
    folder = sh.root / "tests/models"
    saved = shutil.copy(folder / f"v{version}-checkpoint.json", sh.folder / "c.json")
    steps = json.loads(saved.read_text())["steps"]
    fit = ["fit", folder / "v1-checkpoint.csv", "--max-units", 2, "--checkpoint"]
    sh.run(*fit, "fresh.json", "-o", "unbroken.json")
    assert sh.run(*fit, "c.json", "-o", "m.json").stderr == ""
    resumed = json.loads(saved.read_text())
    assert (resumed["version"], resumed["steps"][: len(steps)]) == (3, steps)
    models = ("m.json", "unbroken.json")
    if version < 3:
        assert len({(sh.folder / model).read_text() for model in models}) == 1
    own, unbroken = (np.array(sh.csv("predict", m, fit[1])[1:], float) for m in models)
    # Version 3's steps are used again, and another processor rounded them.
    assert own == pytest.approx(unbroken, abs=1e-4, rel=0)
    assert sh.json("score", "m.json", folder / "v1-checkpoint.csv")["error"] < 0.2
    assert "was made with --seed 0" in sh.refusal(*fit, "c.json", "--seed", 1)
