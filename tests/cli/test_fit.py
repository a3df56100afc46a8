import math
import os
import pty
import random
import subprocess

import pytest


def three_classes(y):
    return "low" if y < 0 else "mid" if y < 1 else "high"


def test_a_regression_reaches_the_noise_and_scores_the_same_once_saved(sh):
    test = sh.wave("test.csv", 500, seed=1)
    fit = sh.json("fit", sh.wave(), "-o", "m.json", "--test", test)
    keys = "task rows hidden parameters columns device seconds stop_reason train_error test_error"
    keys += " loss estimated_error validation validation_reason baseline_error linear_error"
    keys += " teacher_error estimated_errors"
    assert list(fit) == keys.split()
    assert (fit["task"], fit["rows"], fit["device"]) == ("regress", 200, "cpu")
    assert fit["parameters"] == 4 * fit["hidden"][0] + 1
    assert fit["test_error"] < 0.07
    assert sh.json("score", "m.json", test) == {
        "task": "regress",
        "rows": 500,
        "error": fit["test_error"],
        "errors": {"y": fit["test_error"]},
        "r_squared": {"y": pytest.approx(0.995, abs=0.005)},
    }
    assert f"2-{fit['hidden'][0]}-1" in sh.run("show", "m.json").stdout


@pytest.mark.parametrize("label", [three_classes, lambda y: "yes" if y > 0.5 else "no"])
def test_classes_come_with_probabilities(sh, label):
    test = sh.wave("test.csv", 500, seed=1, label=label)
    fit = sh.json("fit", sh.wave(rows=300, label=label), "-o", "m.json", "--test", test)
    assert fit["test_error"] < 0.09
    header, *rows = sh.csv("predict", "m.json", test, "--probabilities")
    confidence = 0
    for predicted, *cells in rows:
        probabilities = dict(zip(header[1:], map(float, cells), strict=True))
        assert math.isclose(sum(probabilities.values()), 1)
        assert max(probabilities, key=probabilities.get) == f"p_{predicted}"
        confidence += max(probabilities.values()) / len(rows)
    assert confidence == pytest.approx(1 - fit["test_error"], abs=0.05)


def test_a_real_table(sh):
    train, test = (sh.tables / f"iris.{part}.csv" for part in ("train", "test"))
    assert sh.json("fit", train, "--test", test)["test_error"] < 0.1


def test_many_classes_get_past_the_narrow_layers_that_trail_a_linear_model(sh):
    draw = random.Random(0)
    rows = [[*"abcdefg", "y"]]
    for _ in range(1500):
        x = [draw.gauss(0, 1) for _ in range(7)]
        scores = [*x[:6], 1.5 * abs(x[6])]
        rows.append([*x, f"c{scores.index(max(scores))}"])
    assert sh.json("fit", sh.write("t.csv", rows))["train_error"] < 0.05


def test_several_targets_keep_their_own_units(sh):
    rows = [[1e6 * math.sin(i / 20), i, i % 7, 1e-3 * (i % 7)] for i in range(100)]
    table = sh.write("t.csv", [["big", "i", "j", "small"], *rows])
    sh.run("fit", table, "--target", "small,big", "-o", "m.json")
    header, *predicted = sh.csv("predict", "m.json", table)
    assert header == ["small", "big"]
    for (small, big), row in zip(predicted, rows, strict=True):
        assert float(small) == pytest.approx(row[3], abs=1e-4)
        assert float(big) == pytest.approx(row[0], abs=2e4)


@pytest.mark.parametrize("label", [None, three_classes])
def test_the_seed_alone_decides_the_bytes(sh, label):
    table = sh.wave(rows=4000, label=label)

    def model(*options):
        sh.run("fit", table, "-o", "m.json", "--max-units", 5, *options)
        return (sh.folder / "m.json").read_bytes()

    assert model("--threads", 1) == model("--threads", 2) != model("--seed", 1)


def test_the_unit_limit_holds(sh):
    fit = sh.json("fit", sh.wave(), "--max-units", 2)
    assert (fit["hidden"], fit["stop_reason"]) == ([2], "unit_limit")
    assert sh.json("fit", "wave.csv", "--max-units", 0)["hidden"] == []


def test_a_few_whole_numbers_are_classes_and_it_says_so(sh):
    table = sh.wave(label=round)
    result = sh.run("fit", table, "--max-units", 1, "--json")
    assert '"classify"' in result.stdout
    assert "--task regress" in result.stderr
    result = sh.run("fit", table, "--max-units", 1, "--json", "--task", "regress")
    assert '"regress"' in result.stdout
    assert result.stderr == ""


@pytest.mark.parametrize(
    "rows",
    [
        [[0, 1.5], [1, 2.5]],
        [[0, "a"], [1, "b"]],
        [[1, 0.5], [1, 1.5], [1, 2.5]],
        [[0, 2.5], [1, 2.5], [2, 2.5]],
        [[1e300, "a"], [-1e300, "b"], [5e299, "a"], [-5e299, "b"], [0, "c"]],
    ],
)
def test_degenerate_tables_give_a_finite_model(sh, rows):
    fit = sh.json("fit", sh.write("t.csv", [["x", "y"], *rows]), "-o", "m.json")
    assert fit["train_error"] < 1


def test_progress_shows_only_on_a_terminal(sh):
    table = sh.wave()
    assert sh.run("fit", table).stderr == ""
    for options, shown in [([], True), (["--quiet"], False)]:
        reader, writer = pty.openpty()
        command = [sh.bin / "growmlp", "fit", table, *options]
        subprocess.run(command, cwd=sh.folder, stderr=writer, stdout=subprocess.DEVNULL, check=True)
        os.write(writer, b"end")
        assert (b"units" in os.read(reader, 10000)) == shown


def test_devices(sh):
    listing = sh.run("devices", "--check").stdout
    assert "agrees with the reference" in listing
    assert (
        sh.json("fit", sh.wave(), "--device", "reference", "--max-units", 1)["device"]
        == "reference"
    )
    if "No GPU" in listing:
        assert "No GPU can be used" in sh.refusal("fit", "wave.csv", "--device", "cuda")
        check = subprocess.run([sh.root / "bench/gpu-check", sh.folder / "report"], check=False)
        assert check.returncode == 1
        assert "FAILED" in (sh.folder / "report").read_text()
