import json
import statistics
import xml.etree.ElementTree as ElementTree

import pytest

# Each with the test error that it must stay under. A linear model's is 0.9, and the noise is 0.05.
REGRESSIONS = {
    "iro": 0.12,
    "iro --update new-unit --max-units 40": 0.3,
    "iro --update each-unit --sweeps 2": 0.2,
    "iro --optimiser lbfgs --decay 1e-6 --lineages 3 --candidates 20 --rivals 2": 0.08,
    "iro --optimiser evolution --population 8": 0.25,
    "iro --optimiser batched-evolution --activation sign --max-units 40": 0.45,
    "iro --cascade --decay 1e-5 --prune": 0.1,
    "iro --shortcuts --activation radial --decay 1e-6": 0.12,
    "iro --activation relu --decay 1e-6": 0.2,
    "iro --stop-on validation --validation-share 0.3 --decay 1e-6": 0.12,
    "iro --max-layers 3 --layer-units 3 --shortcuts --decay 1e-6": 0.15,
    "iro --free-outputs --decay 1e-6": 0.12,
    "di": 0.15,
    "di --candidates 16 --recompute --linear-output": 0.15,
    "di --blocks nearest --tolerance-after --shortcuts": 0.2,
    "di --blocks file-order --keep-units 20": 0.2,
    "di --solver lms": 0.2,
    "di --activation relu": 0.25,
    "di --activation hard-tanh": 0.25,
    "di --max-layers 3 --validation-share 0.2": 0.2,
    "di --finish --epochs 500": 0.3,
    "backprop --hidden 12": 0.12,
    "backprop --hidden 5,4 --optimiser bfgs --decay 1e-5": 0.1,
}
CLASSIFIERS = [
    "iro --decay 1e-5 --start discriminant",
    "iro --decay 1e-5 --read-out nearest-mean --prune",
    "iro --decay 1e-5 --start discriminant --cascade --max-layers 2 --layer-units 2",
    "di",
    "di --shortcuts --finish --epochs 500",
    "backprop",
]


def fit(sh, table, options, *more):
    return sh.json("fit", table, "-o", "m.json", "--method", *options.split(), *more)


def saved(sh):
    return json.loads((sh.folder / "m.json").read_text())


@pytest.mark.parametrize(("options", "limit"), REGRESSIONS.items())
def test_every_variant_learns_and_scores_the_same_once_saved(sh, options, limit):
    test = sh.wave("test.csv", 300, seed=1)
    error = fit(sh, sh.wave(rows=300), options, "--test", test)["test_error"]
    assert error < limit
    assert sh.json("score", "m.json", test)["error"] == error
    assert sh.json("score", "m.json", test, "--device", "reference")["error"] == pytest.approx(
        error
    )


@pytest.mark.parametrize("options", CLASSIFIERS)
def test_every_classifier_gives_axes_and_confident_probabilities(sh, options):
    table = sh.tables / "iris.csv"
    assert fit(sh, table, options)["train_error"] < 0.04
    header, *rows = sh.csv("predict", "m.json", table, "--probabilities", "--axes", "--states", 1)
    units = len(saved(sh)["layers"][0]["units"])
    assert header[4:] == ["axis_1", "axis_2", *[f"unit_{i + 1}" for i in range(units)]]
    assert statistics.pstdev(float(row[4]) for row in rows) == pytest.approx(1, abs=1e-3)
    assert statistics.median(max(map(float, row[1:4])) for row in rows) > 0.9


def test_the_discriminant_start_is_linear_discriminant_analysis(sh):
    table = sh.tables / "iris.csv"
    result = fit(sh, table, "iro --start discriminant --activation linear --evaluations 0")
    assert result["history"][0]["units"] == 2
    assert result["history"][0]["criterion"] == pytest.approx(1.19189882504146, abs=1e-9)


def test_the_new_unit_scheme_leaves_earlier_units_alone(sh):
    def units(count):
        fit(sh, sh.wave(), f"iro --update new-unit --min-gain 0 --max-units {count}")
        return saved(sh)["layers"][0]["units"]

    assert units(5)[:3] == units(3)


def test_pruning_drops_what_the_goal_does_not_need(sh):
    result = fit(sh, sh.wave(), "iro --start-units 20 --goal 0.98 --prune --decay 1e-6")
    assert result["stop_reason"] == "goal_reached"
    *_, kept, refused = result["history"]
    assert kept["units"] == result["hidden"][0] < 10
    assert kept["criterion"] >= 0.98 > refused["criterion"]


def test_a_further_layer_is_kept_only_if_it_helps(sh):
    assert len(fit(sh, sh.wave(), "iro --max-layers 2 --layer-units 3 --decay 1e-5")["hidden"]) == 2
    assert (
        len(fit(sh, "wave.csv", "iro --max-layers 2 --min-gain 0.02 --decay 1e-5")["hidden"]) == 1
    )


def test_validation_reports_both_of_its_figures(sh):
    result = fit(sh, sh.wave(), "iro --stop-on validation")
    assert result["stop_reason"] == "no_held_out_gain"
    kept = next(step for step in result["history"] if [step["units"]] == result["hidden"])
    figures = {kept[key] for key in ("criterion", "held_out_criterion", "recomputed_criterion")}
    assert len(figures) == 3
    assert all(0.95 < figure < 1 for figure in figures)


def test_contradictory_rows_end_the_cover_at_an_output_of_zero(sh):
    table = sh.write("t.csv", [["x", "y"], [1, 0.5], [1, -0.5]])
    assert fit(sh, table, "di --no-target-scaling")["hidden"][0] <= 2
    assert float(sh.csv("predict", "m.json", table)[1][0]) == pytest.approx(0, abs=1e-12)


def test_the_width_cap_is_reported(sh):
    result = sh.run("fit", sh.wave(), "--method", "di", "--max-units", 5, "--json")
    assert "limit of 5 units" in result.stderr
    assert json.loads(result.stdout)["stop_reason"] == "unit_limit"


@pytest.mark.parametrize(
    "options", ["auto", "iro --cascade --activation radial", "di --ridge 1e-3"]
)
@pytest.mark.parametrize("label", [None, lambda y: "p" if y > 0.5 else "q"])
def test_backprop_goes_on_from_any_model(sh, options, label):
    table = sh.wave(label=label)
    before = fit(sh, table, options, "--max-units", 3)
    start = saved(sh)
    (sh.folder / "m.json").rename(sh.folder / "start.json")
    after = fit(sh, table, "backprop --from start.json --optimiser lbfgs")
    assert after["parameters"] == before["parameters"]
    assert after["train_error"] <= before["train_error"] + 0.01
    assert saved(sh)["inputs"] == start["inputs"]
    assert saved(sh)["layers"] != start["layers"]


def test_a_rate_that_diverges_keeps_the_start_and_says_so(sh):
    assert "Try a --rate" in sh.run("fit", sh.wave(), "--method", "backprop", "--rate", 1e3).stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("auto --cascade", "--cascade has a meaning only with --method iro"),
        ("iro --tolerance 0.1", "--tolerance has a meaning only with --method di"),
        ("di --hidden 3", "--hidden has a meaning only with --method backprop"),
        ("di --epochs 3", "--epochs has a meaning only with --finish"),
        ("iro --sweeps 2", "--sweeps has a meaning only with --update each-unit"),
        ("iro --prune-trials 2", "--prune-trials has a meaning only with --prune"),
        ("iro --validation-share 0.1", "only with --stop-on validation"),
        ("iro --start discriminant", "--start discriminant needs classes"),
        ("iro --activation sign", "--activation sign has no gradient"),
        ("iro --rivals 2", "--rivals cannot exceed --candidates"),
        ("iro --decay -1", "--decay must be zero or more"),
        ("iro --lineages 0", "--lineages must be from 1"),
        ("di --activation radial", "--activation cannot be radial"),
        ("di --no-target-scaling", 'column "y": with --no-target-scaling'),
        ("backprop --max-units 3", "--max-units has no meaning"),
        (
            "backprop --optimiser bfgs --rate 1",
            "--rate has a meaning only with --optimiser momentum",
        ),
        ("backprop --from m --hidden 3", "not --from"),
        ("backprop --hidden 3,x", "--hidden"),
    ],
)
def test_an_option_without_a_meaning_is_refused_by_name(sh, options, message):
    assert message in sh.refusal("fit", sh.wave(rows=30), "--method", *options.split())


@pytest.mark.parametrize("experiment", ["sines", "gaussians", "parity", "di"])
def test_the_quick_experiments_reach_their_figures(sh, experiment):
    result = sh.run(experiment, "--json", "--figures", ".", program="growmlp-paper")
    reached = {f["figure"]: f["reached"] for f in json.loads(result.stdout) if "reached" in f}
    assert reached
    assert [name for name in reached if not reached[name]] == []
    for picture in sh.folder.glob("*.svg"):
        assert ElementTree.parse(picture).getroot().tag.endswith("svg")


def test_the_sleep_experiment_is_skipped_without_data(sh):
    (figure,) = json.loads(
        sh.run("sleep", "--json", "--figures", ".", program="growmlp-paper").stdout
    )
    assert figure["measured"] is None
    assert "skipped" in figure["note"]
