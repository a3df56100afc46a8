"""Rows in time, cross-validation, intervals, outside rows and recalibration."""

import json

import numpy as np
import pytest

QUICK = ["--effort", "quick", "-o", "m.json"]


def write(sh, name, **columns):
    return sh.write(name, [list(columns), *zip(*columns.values(), strict=True)])


def predicted(sh, *arguments, model="m.json"):
    header, *rows = sh.csv("predict", model, *arguments)
    return dict(zip(header, np.array(rows, float).T, strict=True))


def drifting(rows=1200):
    """A slow input, and an offset that wanders: a model can tell the time from the input."""
    draw = np.random.default_rng(0)
    time = np.arange(rows)
    a, slow = draw.normal(size=rows), np.cumsum(draw.normal(0, 0.1, rows))
    offset = np.cumsum(draw.normal(0, 0.05, rows))
    return {"time": time, "a": a, "slow": slow, "y": a + offset + draw.normal(0, 0.1, rows)}


def test_rows_in_time_get_an_honest_error_with_or_without_order(sh):
    columns = drifting(2400)
    write(sh, "log.csv", **columns)
    fit = ["fit", "log.csv", "--ignore", "time", *QUICK]
    plain, ordered = sh.json(*fit), sh.json(*fit, "--order", "rows")
    assert plain["estimated_error"] == ordered["estimated_error"]
    assert plain["estimated_error"] > 1.3 * sh.json(*fit, "--shuffle")["estimated_error"]

    shuffled = np.random.default_rng(1).permutation(len(columns["y"]))
    write(sh, "mixed.csv", **{name: values[shuffled] for name, values in columns.items()})
    assert sh.run("fit", "mixed.csv", "--ignore", "time", *QUICK).stderr == ""
    by_column = sh.json("fit", "mixed.csv", "--order", "time", *QUICK)
    assert by_column["estimated_error"] == pytest.approx(ordered["estimated_error"], rel=0.05)
    assert "time" not in [
        i["name"] for i in json.loads((sh.folder / "m.json").read_text())["inputs"]
    ]


def test_order_refuses_a_column_that_gives_none(sh):
    write(sh, "t.csv", when=["soon", "late"] * 20, a=range(40), y=np.sin(range(40)))
    assert "line 2" in sh.refusal("fit", "t.csv", "--order", "when")
    assert "--order" in sh.refusal("fit", "t.csv", "--order", "rows", "--groups", "when")


@pytest.mark.parametrize("method", [QUICK[:2], ["--method", "iro", "--max-units", "8"]])
def test_cross_validation_is_near_the_test_error_and_leaves_the_model_alone(sh, method):
    sh.wave(rows=300), sh.wave("test.csv", 1000, seed=1)
    sh.run("fit", "wave.csv", *method, "-o", "plain.json")
    fit = sh.json("fit", "wave.csv", *method, "--cv", 3, "--test", "test.csv", "-o", "m.json")
    assert 0.6 < fit["cv_error"] / fit["test_error"] < 2
    assert 0 < fit["cv_spread"] < fit["cv_error"]
    assert (sh.folder / "m.json").read_text() == (sh.folder / "plain.json").read_text()
    assert "--cv" in sh.refusal("fit", "wave.csv", "--cv", 1)


def test_score_gives_each_targets_error_and_the_auc(sh):
    draw = np.random.default_rng(0)
    a, noise = draw.normal(size=(2, 300))
    write(sh, "two.csv", a=a, y=a + noise, z=100 * a + 10 * noise)
    sh.run("fit", "two.csv", "--target", "y,z", *QUICK)
    own = predicted(sh, "two.csv")
    expected = {"y": np.std(own["y"] - a - noise), "z": np.std(own["z"] - 100 * a - 10 * noise)}
    assert sh.json("score", "m.json", "two.csv")["errors"] == pytest.approx(expected, rel=0.01)

    labels = (a + noise > 0).astype(int)
    write(sh, "classes.csv", a=a.round(1), y=labels)
    sh.run("fit", "classes.csv", *QUICK)
    p = predicted(sh, "classes.csv", "--probabilities")["p_1"]
    pairs = np.sign(p[labels == 1, None] - p[labels == 0])
    assert sh.json("score", "m.json", "classes.csv")["auc"] == pytest.approx(0.5 + pairs.mean() / 2)
    assert "probabilities" in sh.refusal("predict", "m.json", "classes.csv", "--interval", 0.9)


def noisier_to_the_right(sh, name, rows, seed):
    draw = np.random.default_rng(seed)
    a, b = draw.uniform(0, 1, (2, rows))
    y = np.sin(6 * b) + a * b + draw.normal(0, 0.05 + 0.4 * a)
    write(sh, name, a=a, b=b, y=y)
    return a, y


def test_intervals_follow_the_noise_and_belong_to_the_saved_network(sh):
    noisier_to_the_right(sh, "train.csv", 4000, 0)
    a, y = noisier_to_the_right(sh, "test.csv", 10000, 1)
    sh.run("fit", "train.csv", *QUICK)
    sh.run("shrink", "m.json", "--max-parameters", 5, "-o", "line.json")
    widths = {}
    for model in ("m.json", "line.json"):
        ends = predicted(sh, "test.csv", "--interval", 0.9, model=model)
        held = (ends["y_low"] <= y) & (y <= ends["y_high"])
        assert 0.87 < held.mean() < 0.93
        assert 0.85 < held[a < 0.2].mean() < 0.95
        assert 0.85 < held[a > 0.8].mean() < 0.95
        widths[model] = ends["y_high"] - ends["y_low"]
    assert widths["m.json"][a > 0.8].mean() > 2.5 * widths["m.json"][a < 0.2].mean()
    assert widths["line.json"].mean() > 1.3 * widths["m.json"].mean()
    assert "between 0 and 1" in sh.refusal("predict", "m.json", "test.csv", "--interval", 90)
    assert "at most 0.995" in sh.refusal("predict", "m.json", "test.csv", "--interval", 0.9999)


def test_intervals_widen_away_from_the_training_rows(sh):
    draw = np.random.default_rng(0)
    a, kind = draw.uniform(0, 1, 200), draw.choice(["p", "q"], 200)
    y = a + (kind == "p") + draw.normal(0, 0.1, 200)
    sh.run("fit", write(sh, "t.csv", a=a, kind=kind, y=y), "--max-units", 0, "-o", "m.json")
    rows = write(sh, "new.csv", a=[a.max(), 1.5, 4, a.max()], kind=["p", "p", "p", "r"])
    ends = predicted(sh, rows, "--interval", 0.9)
    edge, near, far, new_level = ends["y_high"] - ends["y_low"]
    assert 1.5 * edge < near < far / 3
    assert new_level > 1.3 * edge


def test_with_plenty_of_rows_the_intervals_come_from_rows_that_nothing_has_seen(sh):
    draw = np.random.default_rng(0)
    x = draw.normal(size=(26000, 6))
    y = np.sin(3 * x[:, 0] * x[:, 1]) + draw.choice([-1, 1], 26000) * draw.random(26000)
    np.save(sh.folder / "t.npy", np.column_stack([x, y])[:20000])
    np.save(sh.folder / "new.npy", x[20000:])
    sh.run("fit", "t.npy", *QUICK)
    ends = predicted(sh, "new.npy", "--interval", 0.9)
    assert 0.87 < np.mean((ends["6_low"] <= y[20000:]) & (y[20000:] <= ends["6_high"])) < 0.93


def test_a_model_without_intervals_is_refused_with_the_reason(sh):
    sh.run("fit", sh.wave(), "--method", "iro", "--max-units", 2, "-o", "m.json")
    assert "default fit" in sh.refusal("predict", "m.json", "wave.csv", "--interval", 0.9)


def test_outside_flags_new_values_and_new_combinations(sh):
    def rows(name, seed, change=lambda columns: None):
        draw = np.random.default_rng(seed)
        a, c, noise = draw.uniform(0, 1, (3, 500))
        columns = {"a": a, "b": a**2 + 0.03 * noise, "c": c, "kind": draw.choice(["p", "q"], 500)}
        columns["y"] = a + c + (columns["kind"] == "p") + 0.1 * draw.normal(size=500)
        change(columns)
        return write(sh, name, **columns)

    def flagged(**changed):
        table = rows("new.csv", 1, lambda c: c.update({k: f(c) for k, f in changed.items()}))
        return predicted(sh, table, "--outside")["outside"].mean()

    sh.run("fit", rows("train.csv", 0), *QUICK)
    assert flagged() < 0.02
    sh.run("predict", "m.json", "new.csv", "--strict")
    assert flagged(b=lambda c: (c["b"] + 0.5) % 1) > 0.95
    assert flagged(c=lambda c: np.full(500, 1.2)) == 1
    for change in [{"kind": lambda c: ["r"] * 500}, {"c": lambda c: [""] * 500}]:
        assert flagged(**change) == 1
        assert "line 2" in sh.refusal("predict", "m.json", "new.csv", "--strict")


def test_recalibration_takes_a_real_shift_and_leaves_noise_alone(sh):
    sh.run("fit", sh.wave(rows=400), *QUICK)
    sh.wave("same.csv", 30, seed=1), sh.wave("test.csv", 500, seed=2)
    before = sh.json("score", "m.json", "test.csv")["error"]
    again = sh.json("fit", "same.csv", "--from", "m.json", "--test", "test.csv")
    assert again["test_error"] < 1.05 * before

    def aged(y):
        return 0.8 * y + 1

    sh.wave("few.csv", 60, seed=3, label=aged), sh.wave("later.csv", 500, seed=4, label=aged)
    assert sh.json("score", "m.json", "later.csv")["error"] > 0.7
    fit = sh.json("fit", "few.csv", "--from", "m.json", "--test", "later.csv", "-o", "new.json")
    assert fit["test_error"] < 0.12
    assert "y_low" in predicted(sh, "later.csv", "--interval", 0.8, model="new.json")
    assert "--from" in sh.refusal("fit", "few.csv", "--from", "m.json", "--max-parameters", 9)


def test_recalibration_moves_a_classifiers_threshold(sh):
    sh.run("fit", sh.wave(rows=400, label=lambda y: "high" if y > 0.5 else "low"), *QUICK)
    for name, rows in [("few.csv", 120), ("later.csv", 500)]:
        sh.wave(name, rows, seed=rows, label=lambda y: "high" if y > 1 else "low")
    before = sh.json("score", "m.json", "later.csv")["error"]
    fit = sh.json("fit", "few.csv", "--from", "m.json", "--test", "later.csv")
    assert fit["test_error"] < 0.7 * before


def test_a_recalibrated_classifier_has_the_log_loss_that_was_judged(sh):
    draw = np.random.default_rng(0)

    def labelled(name, noise):
        a = draw.normal(size=600)
        return write(sh, name, a=a, y=np.where(a + draw.normal(0, noise, 600) > 0, "up", "down"))

    sh.run("fit", labelled("clean.csv", 0.5), *QUICK)
    fit = sh.json("fit", labelled("noisy.csv", 1.2), "--from", "m.json", "-o", "new.json")
    saved = sh.json("score", "new.json", "noisy.csv")["log_loss"]
    assert saved == pytest.approx(fit["estimated_log_loss"], rel=0.02)
    assert saved < 0.9 * sh.json("score", "m.json", "noisy.csv")["log_loss"]
