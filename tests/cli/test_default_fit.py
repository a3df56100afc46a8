import json
import math
import os
import pty
import random
import signal
import subprocess

import pytest


def table(sh, rows, columns, target, seed=0, name="t.csv"):
    """Normal inputs x0, x1..., and target(inputs, random generator)."""
    draw = random.Random(seed)
    inputs = [[draw.gauss(0, 1) for _ in range(columns)] for _ in range(rows)]
    header = [*(f"x{i}" for i in range(columns)), "y"]
    return sh.write(name, [header, *([*x, target(x, draw)] for x in inputs)])


def predictions(sh, data, model="m.json"):
    return [float(row[0]) for row in sh.csv("predict", model, data)[1:]]


@pytest.mark.parametrize(("rows", "columns"), [(400, 5), (60, 150)])
@pytest.mark.parametrize("seed", range(3))
def test_pure_noise_is_predicted_like_a_constant(sh, rows, columns, seed):
    sh.run("fit", table(sh, rows, columns, lambda _, draw: draw.gauss(0, 1), seed), "-o", "m.json")
    guesses = predictions(sh, table(sh, 200, columns, lambda *_: 0, seed=99))
    assert max(guesses) - min(guesses) < 0.2


def test_random_labels_give_a_constant(sh):
    data = table(sh, 300, 8, lambda _, draw: draw.choice("abc"))
    assert sh.json("fit", data)["parameters"] == 3


@pytest.mark.parametrize("noise", [0, 0.5])
@pytest.mark.parametrize("seed", range(3))
def test_linear_data_gets_no_hidden_units(sh, noise, seed):
    data = table(sh, 500, 4, lambda x, draw: x[0] - 2 * x[3] + draw.gauss(0, noise), seed)
    fit = sh.json("fit", data)
    assert fit["hidden"] == []
    assert fit["parameters"] == 3 or (noise > 0 and fit["parameters"] <= 5)
    assert fit["train_error"] < 1.1 * noise + 1e-6


def test_a_straight_law_of_a_heavy_tailed_input_stays_straight(sh):
    draw = random.Random(0)
    inputs = [draw.lognormvariate(0, 1.5) for _ in range(500)]
    rows = [[x, 3 * x + draw.gauss(0, 1)] for x in inputs]
    assert sh.json("fit", sh.write("t.csv", [["x", "y"], *rows]), "-o", "m.json")["hidden"] == []
    assert "asinh" not in sh.run("show", "m.json").stdout


def test_a_heavy_tail_is_tamed_where_that_helps(sh):
    draw = random.Random(0)
    powers = [draw.gauss(0, 2) for _ in range(800)]
    rows = [[math.exp(p), math.sin(p) + draw.gauss(0, 0.05)] for p in powers]
    fit = sh.json("fit", sh.write("t.csv", [["x", "y"], *rows]), "-o", "m.json")
    assert "asinh" in sh.run("show", "m.json").stdout
    assert sh.json("score", "m.json", "t.csv")["error"] == fit["train_error"] < 0.08


@pytest.mark.parametrize("typo", ["down", "Up"])
def test_one_mistyped_label_costs_no_unit(sh, typo):
    draw = random.Random(1)
    points = [(draw.gauss(0, 1), draw.gauss(0, 1)) for _ in range(400)]
    rows = [[a, b, "up" if a + b > 0 else "down"] for a, b in points]
    next(row for row in rows if row[0] + row[1] > 1)[2] = typo
    assert sh.json("fit", sh.write("t.csv", [["a", "b", "y"], *rows]))["hidden"] == []


def test_a_noise_free_function_is_met_to_many_digits(sh):
    rows = [[i / 50, math.sin(i / 10)] for i in range(100)]
    assert sh.json("fit", sh.write("t.csv", [["x", "y"], *rows]))["train_error"] < 1e-5


def test_the_parameter_limit_holds(sh):
    fit = sh.json("fit", sh.wave(), "--max-parameters", 14)
    assert (fit["parameters"], fit["stop_reason"]) == (13, "parameter_limit")
    assert sh.json("fit", "wave.csv", "--max-parameters", 2)["parameters"] == 1


def test_a_time_limit_that_has_passed_still_gives_a_model(sh):
    fit = sh.json("fit", sh.wave(), "--max-time", 1e-9, "-o", "m.json")
    assert (fit["hidden"], fit["stop_reason"]) == ([], "time_limit")
    assert len(predictions(sh, "wave.csv")) == 200


def test_ctrl_c_saves_the_best_so_far(sh):
    data = table(sh, 20000, 6, lambda x, _: math.sin(x[0] * x[1]) + x[2] * math.cos(3 * x[3]))
    reader, writer = pty.openpty()
    command = [sh.bin / "growmlp", "fit", data, "-o", "m.json", "--json"]
    process = subprocess.Popen(command, cwd=sh.folder, stdout=subprocess.PIPE, stderr=writer)
    shown = b""
    while b" 2 units" not in shown:
        shown += os.read(reader, 1000)
    process.send_signal(signal.SIGINT)
    fit = json.loads(process.communicate()[0])
    assert (process.returncode, fit["stop_reason"]) == (0, "interrupted")
    assert sh.json("score", "m.json", data)["error"] == fit["train_error"]


def test_a_smaller_network_comes_from_the_curve(sh):
    fit = sh.json("fit", sh.wave(), "-o", "m.json")
    assert (
        f"{fit['parameters']} parameters  [{fit['hidden'][0]}]" in sh.run("show", "m.json").stdout
    )
    shrunk = sh.run("shrink", "m.json", "--max-parameters", 17, "-o", "small.json")
    assert "2-4-1, 17 parameters" in shrunk.stdout
    error = sh.json("score", "small.json", "wave.csv")["error"]
    assert fit["train_error"] < error < fit["linear_error"] / 2


def test_a_model_with_fewer_inputs_needs_only_those(sh):
    data = table(sh, 600, 10, lambda x, draw: x[2] * x[7] + draw.gauss(0, 0.1))
    sh.run("fit", data, "--max-inputs", 2, "-o", "m.json")
    few = sh.write("few.csv", [["x7", "x2"], [1, -1]])
    assert predictions(sh, few) == pytest.approx([-1], abs=0.1)


def test_row_weights_count(sh):
    rows = [[i % 10, w, i % 10 + (0 if w == 3 else 4)] for i in range(100) for w in (3, 1)]
    data = sh.write("t.csv", [["x", "w", "y"], *rows])
    sh.run("fit", data, "--weights", "w", "--task", "regress", "-o", "m.json")
    assert predictions(sh, sh.write("x.csv", [["x"], [5]])) == pytest.approx([6], abs=0.1)
    rows[4][1] = -1
    data = sh.write("t.csv", [["x", "w", "y"], *rows])
    assert 'line 6, column "w": a weight' in sh.refusal("fit", data, "--weights", "w")


def test_balanced_classes_give_a_rare_one_its_share(sh):
    data = table(sh, 2000, 1, lambda x, draw: "rare" if x[0] + draw.gauss(0, 1) > 2.5 else "usual")

    def recall(*options):
        sh.run("fit", data, "-o", "m.json", *options)
        right, wrong = sh.json("score", "m.json", data)["confusion"][0]
        return right / (right + wrong)

    assert recall() < 0.4
    assert recall("--balanced") > 0.75


def test_groups_keep_validation_from_rewarding_memory(sh):
    draw = random.Random(0)
    patients = [[f"p{i}", *(draw.gauss(0, 1) for _ in range(4))] for i in range(30)]
    visits = [[who, a + draw.gauss(0, 0.001), *rest] for who, a, *rest in patients * 10]
    data = sh.write("t.csv", [["who", "a", "b", "c", "y"], *visits])
    assert sh.json("fit", data, "--ignore", "who", "--shuffle")["estimated_error"] < 0.2
    assert sh.json("fit", data, "--groups", "who")["estimated_error"] > 0.7


def test_a_validation_file_judges_and_is_not_trained_on(sh):
    train = table(sh, 200, 1, lambda x, _: x[0])
    shifted = table(sh, 200, 1, lambda x, _: x[0] + 1, seed=1, name="v.csv")
    fit = sh.json("fit", train, "--validation", shifted, "--max-units", 0)
    assert fit["estimated_error"] == pytest.approx(1, abs=0.02)
    assert fit["train_error"] < 0.2


def test_score_gives_r_squared_or_the_confusion(sh):
    sh.run("fit", table(sh, 50, 1, lambda x, _: x[0]), "-o", "m.json")
    off = sh.write("u.csv", [["x0", "y"], [-1, -2], [1, 2]])
    assert sh.json("score", "m.json", off)["r_squared"] == {"y": pytest.approx(0.75)}
    sh.run("fit", table(sh, 99, 1, lambda x, _: "pq"[x[0] > 0]), "-o", "m.json")
    off = sh.write("u.csv", [["x0", "y"], [-1, "p"], [1, "p"], [1, "q"], [2, "q"]])
    score = sh.json("score", "m.json", off)
    assert (score["classes"], score["confusion"]) == (["p", "q"], [[1, 1], [0, 2]])
    _, *rows = sh.csv("predict", "m.json", off, "--probabilities")
    truths = [float(row[column]) for row, column in zip(rows, [1, 1, 2, 2], strict=True)]
    assert score["log_loss"] == pytest.approx(-sum(map(math.log, truths)) / 4)


def test_a_straight_law_with_only_rounding_ends_the_search_early(sh):
    draw = random.Random(0)
    pairs = [(draw.random(), draw.random()) for _ in range(100)]
    rows = [[f"{a:.6f}", f"{b:.6f}", f"k{draw.randrange(7)}", f"{a + b:.6f}"] for a, b in pairs]
    data = sh.write("t.csv", [["a", "b", "c", "y"], *rows])
    assert sh.json("fit", data, "--effort", "quick", "-o", "m.json")["train_error"] < 1e-6
    tried = json.loads((sh.folder / "m.json").read_text())["curve"]
    assert max(sum(point["hidden"]) for point in tried) < 15
