import json
import os
import pickle
import signal
import threading

import growmlp
import numpy as np
import pandas as pd
import pytest
from growmlp import GrowMLPClassifier, GrowMLPRegressor


def wave(rows=200, seed=0):
    draw = np.random.default_rng(seed)
    X = draw.uniform(-2, 2, (rows, 2))
    return X, np.sin(2 * X[:, 0]) + 0.5 * X[:, 1] ** 2 + draw.normal(0, 0.05, rows)


def messy(rows=300):
    X, y = wave(rows)
    draw = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "a": np.where(draw.random(rows) < 0.05, np.nan, X[:, 0]),
            "b": X[:, 1],
            "count": pd.array(draw.choice([1, 2, 5, None], rows), dtype="Int64"),
            "colour": draw.choice(["red", "grün", None], rows),
            "zone": pd.Categorical(draw.choice([10, 20, 30], rows)),
            "on": draw.random(rows) < 0.5,
        }
    )
    return frame, pd.Series(y + (frame["zone"] == 20) + frame["on"], name="size")


@pytest.mark.parametrize("classes", [False, True])
def test_python_and_the_command_line_make_and_read_the_same_file(sh, classes):
    X, y = messy()
    if classes:
        y = (y // 1.5).astype(int).clip(0, 2) * 5
    pd.concat([X, y], axis=1).to_csv(sh.folder / "t.csv", index=False)
    task = "classify" if classes else "regress"
    sh.run("fit", "t.csv", "--task", task, "--categories", "zone", "--seed", 7, "-o", "theirs")
    model = (GrowMLPClassifier if classes else GrowMLPRegressor)(random_state=7).fit(X, y)
    model.save(sh.folder / "ours")
    assert (sh.folder / "ours").read_text() == (sh.folder / "theirs").read_text()

    printed = [float(line[0]) for line in sh.csv("predict", "ours", "t.csv")[1:]]
    loaded = growmlp.load(sh.folder / "theirs")
    assert type(loaded) is type(model)
    assert list(loaded.feature_names_in_) == list(X.columns)
    assert loaded.hidden_layer_sizes_ == model.hidden_layer_sizes_ != ()
    for same in (model, loaded, pickle.loads(pickle.dumps(model))):
        for rows in (X, X[X.columns[::-1]].assign(extra="x"), X.to_numpy()):
            assert same.predict(rows).tolist() == printed


@pytest.mark.parametrize("layout", [np.asfortranarray, np.float32, lambda table: table[::-1]])
def test_an_array_is_the_same_as_its_npy_file(sh, layout):
    table = layout(np.column_stack(wave()))
    np.save(sh.folder / "t.npy", table)
    sh.run("fit", "t.npy", "-o", "theirs")
    GrowMLPRegressor(random_state=0).fit(table[:, :-1], table[:, -1]).save(sh.folder / "ours")
    assert (sh.folder / "ours").read_text() == (sh.folder / "theirs").read_text()


@pytest.mark.parametrize(
    ("method", "options", "flags"),
    [
        ("iro", {"cascade": True, "evaluations": 30, "prune": False}, "--cascade --evaluations 30"),
        ("di", {"blocks": "nearest", "tolerance": 0.2}, "--blocks nearest --tolerance 0.2"),
        ("backprop", {"hidden": (4, 3), "epochs": 20}, "--hidden 4,3 --epochs 20"),
    ],
)
def test_the_papers_methods_on_the_reference_device(sh, method, options, flags):
    X, y = wave(60)
    np.save(sh.folder / "t.npy", np.column_stack([X, y]))
    said = sh.json("fit", "t.npy", "--method", method, "--device", "reference", *flags.split())
    model = GrowMLPRegressor(
        method=method, method_options=options, device="reference", random_state=0
    ).fit(X, y)
    assert model.summary_ | {"seconds": 0} == said | {"seconds": 0}
    assert model.growth_curve_ == said.get("history", [])


def test_backprop_goes_on_from_a_saved_model(tmp_path):
    X, y = wave()
    first = GrowMLPRegressor(method="di", max_units=8, random_state=0).fit(X, y)
    first.save(tmp_path / "m")
    options = {"from": tmp_path / "m", "optimiser": "bfgs", "epochs": 200}
    second = GrowMLPRegressor(method="backprop", method_options=options).fit(X, y)
    assert second.hidden_layer_sizes_ == first.hidden_layer_sizes_
    assert second.score(X, y) > first.score(X, y)


@pytest.mark.parametrize(
    "labels", [["b", "10", "9"], ["007", "NA", "=1"], [10, 9, -1], [2.0, 1.0, 30.0], [True, False]]
)
def test_labels_come_back_as_given(tmp_path, labels):
    X = np.arange(90.0)[:, None]
    y = np.repeat(labels, 90 // len(labels))
    model = GrowMLPClassifier(random_state=0).fit(X, y)
    model.save(tmp_path / "m")
    assert model.predict(X).dtype == y.dtype
    for same in (model, growmlp.load(tmp_path / "m")):
        assert same.classes_.tolist() == sorted(labels)
        assert same.score(X, y) > 0.95
        assert np.array_equal(same.classes_[same.predict_proba(X).argmax(axis=1)], same.predict(X))


def test_weights_groups_and_several_targets():
    X, y = wave(400)
    Y = np.column_stack([y, 1000 * X[:, 0]])
    spoilt = np.arange(400) % 4 == 0
    model = GrowMLPRegressor(random_state=0).fit(
        X, np.where(spoilt[:, None], Y + 5, Y), sample_weight=~spoilt, groups=np.arange(400) // 8
    )
    assert model.n_features_in_ == 2
    assert model.predict(X).shape == (400, 2)
    assert model.score(X, Y) > 0.98
    model.fit(pd.DataFrame(X, columns=["a", "b"]), pd.DataFrame(Y, columns=["name", "b"]))
    assert model.score(X, Y) > 0.98


def test_the_states_the_curve_and_an_export(tmp_path):
    X, y = wave()
    model = GrowMLPRegressor(random_state=0).fit(X, y)
    model.save(tmp_path / "m")
    saved = json.loads((tmp_path / "m").read_text())
    states = model.transform(X)
    assert states.shape == (200, model.hidden_layer_sizes_[-1])
    assert len(model.get_feature_names_out()) == states.shape[1]
    design = np.column_stack([np.ones(200), states, X])
    assert np.linalg.lstsq(design, model.predict(X))[1] < 1e-18
    assert [point["error"] for point in model.growth_curve_] == [p["error"] for p in saved["curve"]]
    assert model.n_parameters_ in [point["parameters"] for point in model.growth_curve_]
    exported = model.export(tmp_path / "m.onnx", "f64")
    assert exported["bytes"] == (tmp_path / "m.onnx").stat().st_size
    assert exported["largest_difference"] < 1e-9


def test_a_fit_lets_threads_run_shows_progress_and_answers_ctrl_c(capsys):
    endless = {"epochs": 10**8, "rate": 1e-9}
    model = GrowMLPRegressor(method="backprop", method_options=endless)
    # A shell's background job starts with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer's thread needs the GIL.
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(*wave(2000))
    assert not hasattr(model, "n_parameters_")
    GrowMLPRegressor(max_units=2).fit(*wave())
    assert capsys.readouterr().err == ""
    GrowMLPRegressor(max_units=2, verbose=True).fit(*wave())
    assert " units, " in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "best"}, "method: best is not one of auto, iro, di, backprop"),
        ({"method_options": {"cascad": True}}, "No method has the option cascad"),
        ({"method": "di", "max_time": 1}, "max_time has a meaning only with method auto"),
        ({"max_units": -1}, "max_units: -1 is not a whole number"),
        ({"device": "tpu"}, "device: tpu is not one of"),
    ],
)
def test_a_bad_argument_is_named_as_python_spells_it(arguments, message):
    with pytest.raises(ValueError, match=message):
        GrowMLPRegressor(**arguments).fit(*wave())


def test_faults_in_a_frame_are_placed():
    X, y = messy(60)
    model = GrowMLPRegressor(max_units=2, random_state=0).fit(X, y + 3 * (X.colour == "red"))
    with pytest.warns(UserWarning, match='row 1, column "colour": "--pink" is a level'):
        model.predict(X.assign(colour="--pink"))
    with pytest.raises(ValueError, match='no column "b"'):
        model.predict(X.drop(columns="b"))
    with pytest.raises(ValueError, match='row 1, column "b": "inf" is infinite'):
        model.fit(X.assign(b=np.inf), y)
    with pytest.raises(ValueError, match='row 60, column "b": "oops" is not a number'):
        model.fit(X.assign(b=[*X["b"][:-1], "oops"]), y)


def test_an_export_has_the_classes_in_the_estimators_order(tmp_path):
    X, y = wave()
    model = GrowMLPClassifier(max_units=2).fit(X, np.where(y > 0.5, "5", "10"))
    model.export(tmp_path / "model.onnx")
    assert list(model.classes_) == ["10", "5"]
    assert b'["10","5"]' in (tmp_path / "model.onnx").read_bytes()


def test_a_fit_within_a_flash_and_its_export_in_integers(tmp_path):
    model = GrowMLPRegressor(max_flash=900, flash_precision="i8", effort="quick", random_state=0)
    X, y = wave()
    assert model.fit(X, y).score(X, y) > 0.9
    assert 500 < model.export(tmp_path / "model.h", "i8")["flash_bytes"] <= 900
