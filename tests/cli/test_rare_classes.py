"""A rare class shows in the figures, and a threshold finds it."""

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from exported_header import Header
from sklearn.metrics import balanced_accuracy_score, f1_score

QUICK = ["--effort", "quick", "-o", "m.json"]


def faults(sh, name, seed, rows, labels=("ok", "worn"), slope=1.0):
    draw = np.random.default_rng(seed)
    table = pd.DataFrame(draw.normal(size=(rows, 2)), columns=["a", "b"])
    chance = 1 / (1 + np.exp(2.8 - slope * table.a))
    table["state"] = np.where(draw.random(rows) < chance, labels[1], labels[0])
    table.to_csv(sh.folder / name, index=False)
    return table, chance


def test_the_figures_show_that_a_rare_class_is_missed(sh):
    faults(sh, "t.csv", 0, 2000, slope=0.6)
    fit = sh.json("fit", "t.csv", *QUICK)
    assert fit["estimated_recalls"]["worn"] < 0.05
    assert fit["baseline_error"] == pytest.approx(fit["estimated_error"], abs=0.005)
    assert fit["estimated_auc"] == pytest.approx(0.66, abs=0.06)
    said = sh.run("fit", "t.csv", *QUICK).stdout
    assert all(words in said for words in ["a constant's", "AUC", '% of "worn"'])


def test_a_ranking_that_may_be_chance_is_said_to_be(sh):
    faults(sh, "t.csv", 0, 1000, slope=0)
    assert "measurably helped" in sh.run("fit", "t.csv", *QUICK).stderr


@pytest.mark.parametrize(
    ("rule", "labels"),
    [("f1", ("ok", "worn")), ("f1", ("ok", "bad")), ("balanced", ("ok", "worn"))],
)
def test_a_chosen_threshold_is_nearly_the_best_and_every_export_keeps_it(sh, rule, labels):
    faults(sh, "t.csv", 0, 3000, labels)
    test, chance = faults(sh, "new.csv", 1, 20000, labels)
    fit = sh.json("fit", "t.csv", "--test", "new.csv", "--threshold", rule, *QUICK)
    assert fit["estimated_error"] == pytest.approx(fit["test_error"], abs=0.03)
    sh.run("predict", "m.json", "new.csv", "--probabilities", "-o", "out.csv")
    answers = pd.read_csv(sh.folder / "out.csv")
    second = answers.state == max(labels)
    assert second.equals(answers.iloc[:, -1] > fit["threshold"])
    merit = f1_score if rule == "f1" else balanced_accuracy_score
    truth = test.state == labels[1]
    best = max(merit(truth, chance > cut) for cut in np.arange(0.04, 0.3, 0.02))
    assert merit(truth, answers.state == labels[1]) > best - 0.02

    clear = (answers.iloc[:, -1] - fit["threshold"]).abs()[:300] > 0.002
    for precision in ["f32", "i16"]:
        header = Header(sh.bin / "growmlp", sh.folder / "m.json", precision, sh.folder)
        rows = np.ascontiguousarray(test[header.input_names][:300][clear], np.float32)
        outputs = np.zeros(2, np.float32)
        chosen = [header.host.classify(row.ctypes, outputs.ctypes) for row in rows]
        assert chosen == second[:300][clear].tolist()
        assert header.firmware().flash_bytes <= header.said["flash_bytes"]
    sh.run("export", "m.json", "-o", "m.onnx")
    exported = onnxruntime.InferenceSession(sh.folder / "m.onnx").run(["label"], {"inputs": rows})
    assert exported[0].tolist() == answers.state[:300][clear].tolist()


def test_a_given_threshold_outlives_shrinking_and_recalibration(sh):
    faults(sh, "t.csv", 0, 500)
    assert sh.json("fit", "t.csv", "--threshold", 0.1, *QUICK)["threshold"] == 0.1
    sh.run("shrink", "m.json", "--max-parameters", 1, "-o", "small.json")
    assert "above 0.1" in sh.run("show", "small.json").stdout
    assert sh.json("fit", "t.csv", "--from", "m.json")["threshold"] == 0.1
    assert "between 0 and 1" in sh.refusal("fit", "t.csv", "--threshold", 1)


def test_codes_longer_than_a_number_stay_apart(sh):
    draw = np.random.default_rng(0)
    codes = [f"8944500102198304{number:04}" for number in range(12)]
    places, which = 20 * draw.normal(size=(12, 2)), draw.integers(0, 12, 200)
    rows = [[*(places[own] + draw.normal(0, 0.1, 2)), codes[own]] for own in which]
    assert (
        sh.json("fit", sh.write("t.csv", [["a", "b", "card"], *rows]), *QUICK)["task"] == "classify"
    )
    assert [row[0] for row in sh.csv("predict", "m.json", "t.csv")[1:]] == [row[2] for row in rows]
