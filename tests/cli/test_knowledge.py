"""Directions, bounds and a relative loss hold in the model and in every export."""

import csv

import numpy as np
import onnxruntime
import pytest
from exported_header import Header

QUICK = ["--effort", "quick", "-o", "m.json"]
NAMES = ["up", "down", "free"]


def write(sh, name, x, y=None):
    rows = (
        x.tolist() if y is None else [[*row, own] for row, own in zip(x.tolist(), y, strict=True)]
    )
    return sh.write(name, [NAMES + ([] if y is None else ["y"]), *rows])


def all_answers(sh, x, classes=False):
    """The last output for each row: from `predict`, and from each export."""
    table = write(sh, "new.csv", x)
    _, *rows = sh.csv("predict", "m.json", table, *(["--probabilities"] if classes else []))
    answers = {"model": np.array([row[-1] for row in rows], float)}
    with (sh.folder / table).open() as file:
        cells = list(csv.DictReader(file))
    for precision in ["f32", "f64", "i16", "i8"]:
        header = Header(sh.bin / "growmlp", sh.folder / "m.json", precision, sh.folder)
        assert header.host.self_test() == 0
        answers[precision] = header.predict(header.inputs(cells))[:, -1].astype(float)
        flash = header.firmware().flash_bytes
        assert flash <= header.said["flash_bytes"] <= 1.15 * flash
    sh.run("export", "m.json", "-o", "m.onnx")
    session = onnxruntime.InferenceSession(sh.folder / "m.onnx")
    used = x[:, [NAMES.index(name) for name in header.input_names]].astype(np.float32)
    answers["onnx"] = session.run(None, {"inputs": used})[-1][:, -1].astype(float)
    return answers


def sweeps(draw, column):
    """Runs of 40 rows along one column, from points near the training rows and far from them."""
    scales = np.repeat([1, 3, 30, 1e4], 10)[:, None, None]
    x = np.repeat(draw.normal(size=(40, 1, 3)) * scales, 40, axis=1)
    x[:, :, column] = np.sort(draw.normal(size=(40, 40)) * draw.permutation(scales[:, 0]), axis=1)
    return x.reshape(-1, 3).astype(np.float32).astype(float)


@pytest.mark.parametrize(("seed", "classes"), [(0, False), (1, False), (2, True)])
def test_directions_hold_everywhere_even_against_the_data(sh, seed, classes):
    draw = np.random.default_rng(seed)
    x = draw.normal(size=(500, 3))
    up, down, free = x.T
    y = up + np.sin(3 * up) - down * (1 + free) + np.cos(2 * free) + draw.normal(0, 0.1, 500)
    write(sh, "t.csv", x, (y > 0).astype(int) if classes else y)
    fit = sh.json("fit", "t.csv", "--increasing", "up", "--decreasing", "down", *QUICK)
    assert fit["hidden"]
    for column, way in [(0, 1), (1, -1)]:
        for kind, answers in all_answers(sh, sweeps(draw, column), classes).items():
            steps = way * np.diff(answers.reshape(40, 40))
            # A library's tanh is monotone only to within its last bits.
            rounding = {"f32": 1e-5, "onnx": 1e-5, "i16": 0, "i8": 0}.get(kind, 1e-13)
            assert steps.min() >= -rounding, kind
            assert steps.max() > 0.01, kind
    assert "increasing" in sh.refusal("fit", "t.csv", "--method", "backprop", "--from", "m.json")


def test_a_true_direction_costs_little(sh):
    draw = np.random.default_rng(0)
    for name in ["t.csv", "test.csv"]:
        x = draw.uniform(-2, 2, (1000, 3))
        up, down, free = x.T
        y = np.tanh(2 * up) * (1 + free**2 / 2) + np.exp(-down / 2) + np.sin(2 * free)
        write(sh, name, x, y + draw.normal(0, 0.2, 1000))
    plain = sh.json("fit", "t.csv", "--test", "test.csv")
    known = sh.json(
        "fit", "t.csv", "--test", "test.csv", "--increasing", "up", "--decreasing", "down"
    )
    assert known["test_error"] < 1.05 * plain["test_error"]


def test_bounds_hold_everywhere(sh):
    draw = np.random.default_rng(0)
    x = draw.normal(size=(400, 3))
    write(sh, "t.csv", x, np.clip(x[:, 0] * x[:, 1] + x[:, 2], 0.1, 1.7))
    sh.run("fit", "t.csv", "--bounds", "0.1:1.7", *QUICK)
    for kind, answers in all_answers(sh, sweeps(draw, 2)).items():
        assert 0.1 <= answers.min() < 0.101, kind
        assert 1.699 < answers.max() <= 1.7, kind
    _, *rows = sh.csv("predict", "m.json", "new.csv", "--interval", 0.9)
    assert np.ptp(np.array(rows, float)) == pytest.approx(1.6)


def test_a_target_that_is_never_negative(sh):
    table = sh.root / "tests/cases/never-negative.csv"
    sh.run("fit", table, "--bounds", "0:", *QUICK)
    assert min(float(row[0]) for row in sh.csv("predict", "m.json", table)[1:]) == 0


def test_a_relative_loss_serves_every_decade(sh):
    draw = np.random.default_rng(0)
    x = draw.uniform(-1, 1, (1000, 3))
    truth = 10 ** (1.5 * x[:, 0] + x[:, 1] ** 2 + 0.5 * np.sin(2 * x[:, 2]))
    write(sh, "t.csv", x[:600], truth[:600] * np.exp(draw.normal(0, 0.05, 600)))
    fit = sh.run("fit", "t.csv", "--loss", "relative", *QUICK)
    assert "relative RMSE" in fit.stdout
    assert fit.stderr == ""
    quarters = np.argsort(truth[600:]).reshape(4, -1)
    for kind, answers in all_answers(sh, x[600:]).items():
        assert np.median(np.abs(answers / truth[600:] - 1)[quarters], axis=1).max() < 0.04, kind


def test_the_header_checks_ranges(sh):
    x = np.random.default_rng(0).uniform(0, 10, (200, 3))
    sh.run("fit", write(sh, "t.csv", x, x.sum(axis=1)), *QUICK)
    header = Header(sh.bin / "growmlp", sh.folder / "m.json", "f32", sh.folder)
    rows = np.array([[5, 5, 5], [0, 10, 10.2], [5, 11, 5], [5, 5, -1]], np.float32)
    assert [header.host.outside(row.ctypes) for row in rows] == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--increasing kind", "column of numbers"),
        ("--increasing nothing", '"nothing"'),
        ("--increasing a --decreasing a", "also increasing"),
        ("--bounds 5", "such as"),
        ("--bounds 2:1", "low end"),
        ("--bounds 100:", "every value"),
        ("--loss relative", "line 2"),
        ("--target kind --loss relative", "kind"),
    ],
)
def test_knowledge_that_does_not_suit_the_table_is_refused(sh, options, cause):
    sh.write("t.csv", [["a", "kind", "y"], *[[np.cos(i), "pq"[i % 2], i / 7] for i in range(40)]])
    assert cause in sh.refusal("fit", "t.csv", *options.split())
