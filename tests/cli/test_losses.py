"""Counts, costs and quantiles, with an exposure, in the fit and in all that reads its model."""

import json

import numpy as np
import onnxruntime
import pandas as pd
import pytest
from exported_header import Header
from sklearn.metrics import mean_pinball_loss, mean_tweedie_deviance

QUICK = ["--effort", "quick", "-o", "m.json"]


def save(sh, name, table):
    pd.DataFrame(table).to_csv(sh.folder / name, index=False)
    return name


def predict(sh, table, *options):
    sh.run("predict", "m.json", save(sh, "ask.csv", table), "-o", "out.csv", *options)
    return pd.read_csv(sh.folder / "out.csv")


def policies(seed, rows, rate=0.2):
    draw = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "years": draw.uniform(0.1, 3, rows),
            "a": draw.normal(size=rows),
            "b": draw.normal(size=rows),
        }
    )
    mean = rate * table.years * np.exp(0.5 * table.a + 0.6 * np.abs(table.b) - 0.6)
    table["claims"] = draw.poisson(mean)
    table["cost"] = draw.gamma(2 * table.claims, 400)
    return table, mean


def expect_exports_to_agree(sh, table):
    expected = predict(sh, table).to_numpy()
    cells = table.astype(object).fillna("").astype(str).to_dict("records")
    for precision, share in [("f64", 1e-12), ("f32", 1e-5), ("i16", 0.01)]:
        header = Header(sh.bin / "growmlp", sh.folder / "m.json", precision, sh.folder)
        assert header.host.self_test() == 0
        actual = header.predict(header.inputs(cells))
        assert actual == pytest.approx(expected, rel=share, abs=share * expected.std()), precision
        assert header.firmware().flash_bytes <= header.said["flash_bytes"]
    sh.run("export", "m.json", "-o", "m.onnx")
    inputs = table[header.input_names].to_numpy(np.float32)
    actual = onnxruntime.InferenceSession(sh.folder / "m.onnx").run(None, {"inputs": inputs})[0]
    assert actual == pytest.approx(expected, rel=1e-5, abs=1e-5 * expected.std())


@pytest.mark.parametrize(
    ("target", "other", "loss", "power", "size"),
    [("claims", "cost", "poisson", 1, 1), ("cost", "claims", "tweedie", 1.5, 800)],
)
def test_counts_and_costs_get_their_loss_and_a_rate(sh, target, other, loss, power, size):
    (train, _), (test, mean) = policies(0, 4000), policies(1, 4000)
    roles = ["--target", target, "--ignore", other, "--exposure", "years"]
    fit = sh.json(
        "fit", save(sh, "t.csv", train), "--test", save(sh, "new.csv", test), *roles, *QUICK
    )
    assert (fit["task"], fit["loss"]) == ("regress", loss)
    assert fit["estimated_loss"] < 0.95 * fit["baseline_loss"]
    assert fit["estimated_loss"] == pytest.approx(fit["test_loss"], rel=0.1)
    assert fit["estimated_error"] == pytest.approx(fit["test_error"], rel=0.15)
    assert predict(sh, train)[target].sum() == pytest.approx(train[target].sum(), rel=1e-3)

    answers = predict(sh, test, "--interval", 0.9, "--reasons", "--derivatives")
    own = answers[target]
    deviance = mean_tweedie_deviance(test[target], own, power=power)
    assert sh.json("score", "m.json", "new.csv")["loss"] == pytest.approx(deviance)
    assert deviance < 1.03 * mean_tweedie_deviance(test[target], size * mean, power=power)
    low, high = answers[f"{target}_low"], answers[f"{target}_high"]
    assert low.min() == 0
    assert 0.88 < test[target].between(low, high).mean() < 0.93
    assert answers.filter(regex="baseline|reason").sum(axis=1).to_numpy() == pytest.approx(own)
    assert answers[f"d_{target}_d_years"].to_numpy() == pytest.approx(own / test.years)
    assert predict(sh, test.assign(years=2 * test.years))[target].to_numpy() == pytest.approx(
        2 * own
    )
    expect_exports_to_agree(sh, test[:100].assign(years=[0, np.nan, 0.001, 12, *test.years[4:100]]))

    sh.run("shrink", "m.json", "--max-parameters", 1, "-o", "m.json.small")
    (sh.folder / "m.json.small").replace(sh.folder / "m.json")
    expect_exports_to_agree(sh, test[:20])


@pytest.mark.parametrize(
    ("loss", "share"), [("quantile:0.1", 0.1), ("quantile:0.9", 0.9), ("absolute", 0.5)]
)
def test_a_quantile_has_its_share_of_the_rows_below_it(sh, loss, share):
    draw = np.random.default_rng(0)
    a, b = draw.uniform(-1, 1, (2, 6000))
    centre, spread = np.sin(3 * a), np.exp(b) / 4
    table = pd.DataFrame({"a": a, "b": b, "y": centre + spread * draw.exponential(size=6000)})
    train, test = table[:2000], table[2000:]
    fit = sh.json(
        "fit", save(sh, "t.csv", train), "--test", save(sh, "new.csv", test), "--loss", loss, *QUICK
    )
    answers = predict(sh, test, "--interval", 0.8).set_index(test.index)
    assert np.mean(test.y < answers.y) == pytest.approx(share, abs=0.03)
    assert test.y.between(answers.y_low, answers.y_high).mean() == pytest.approx(0.8, abs=0.05)
    best = mean_pinball_loss(test.y, (centre - spread * np.log(1 - share))[2000:], alpha=share)
    own = mean_pinball_loss(test.y, answers.y, alpha=share)
    assert own < 1.08 * best
    assert fit["test_loss"] == pytest.approx(2 * own if loss == "absolute" else own)
    assert fit["estimated_loss"] == pytest.approx(fit["test_loss"], rel=0.15)
    expect_exports_to_agree(sh, test[:50])


def test_any_loss_takes_an_exposure(sh):
    table, _ = policies(0, 300)
    table = table[["years", "a"]].assign(y=table.years * (table.a - 1))
    fit = sh.json("fit", save(sh, "t.csv", table), "--exposure", "years", "--bounds=-6:", *QUICK)
    assert fit["loss"] == "squared"
    assert predict(sh, table).y.to_numpy() == pytest.approx(table.y.clip(-6), abs=1e-6)
    expect_exports_to_agree(sh, table[:50])


@pytest.mark.parametrize("loss", ["poisson", "quantile:0.8"])
def test_recalibration_keeps_the_loss_and_the_exposure(sh, loss):
    roles = ["--target", "claims", "--ignore", "cost", "--exposure", "years"]
    sh.run("fit", save(sh, "t.csv", policies(0, 1000, rate=20)[0]), *roles, "--loss", loss, *QUICK)
    (sh.folder / "m.json").rename(sh.folder / "old.json")
    fit = sh.json(
        "fit",
        save(sh, "t.csv", policies(1, 1000, rate=30)[0]),
        "--from",
        "old.json",
        "-o",
        "m.json",
    )
    assert fit["loss"] == loss
    test, _ = policies(2, 3000, rate=30)
    own = predict(sh, test).claims
    if loss == "poisson":
        assert own.sum() == pytest.approx(test.claims.sum(), rel=0.03)
    else:
        assert np.average(test.claims < own, weights=test.years) == pytest.approx(0.8, abs=0.06)


def test_a_law_with_a_floor_or_in_whole_numbers_keeps_the_squared_loss(sh):
    draw = np.random.default_rng(0)
    a, b = draw.geometric(0.2, (2, 300)) - 1
    fit = sh.json("fit", save(sh, "t.csv", {"a": a, "b": b, "y": 3 * a + b}), *QUICK)
    assert (fit["loss"], fit["estimated_error"] < 1e-6) == ("squared", True)
    sun = draw.normal(size=300)
    table = {"sun": sun, "y": np.maximum(sun + draw.normal(0, 0.1, 300), 0)}
    assert sh.json("fit", save(sh, "t.csv", table), *QUICK)["loss"] == "squared"
    assert predict(sh, {"sun": np.linspace(-9, 2, 99)}, "--interval", 0.9).min(axis=None) == 0


def test_costs_with_a_heavy_tail_are_no_constant(sh):
    draw = np.random.default_rng(0)
    a = draw.normal(size=3000)
    cost = (draw.random(3000) < 0.15 * np.exp(0.6 * a)) * draw.lognormal(5, 1.6, 3000)
    assert sh.json("fit", save(sh, "t.csv", {"a": a, "cost": cost}), *QUICK)["loss"] == "tweedie"
    low, high = predict(sh, {"a": [-1.5, 1.5]}).cost
    assert 0 < 2 * low < high


def test_rows_without_exposure_or_claims_change_nothing(sh):
    table, _ = policies(0, 200)
    options = [
        "--target",
        "claims",
        "--ignore",
        "cost",
        "--exposure",
        "years",
        "--task",
        "regress",
        *QUICK,
    ]
    idle = table[:5].assign(years=0, claims=0)
    assert sh.json("fit", save(sh, "t.csv", pd.concat([idle, table])), *options)["rows"] == 200
    assert "line 2" in sh.refusal("predict", "m.json", save(sh, "ask.csv", table.assign(years=-1)))
    assert '"years"' in sh.refusal(
        "predict", "m.json", save(sh, "ask.csv", table.drop(columns="years"))
    )
    for years in [0, -1, np.nan]:
        bad = pd.concat([table[:1].assign(years=years, claims=1), table])
        assert "line 2" in sh.refusal("fit", save(sh, "t.csv", bad), *options)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--loss quantile", "quantile:Q"),
        ("--loss tweedie:2", "between 1 and 2"),
        ("--loss poisson --target a", "zero or more"),
        ("--exposure nothing", '"nothing"'),
        ("--exposure years --task classify --target claims", "needs numbers"),
        ("--threshold f1 --task regress", "two classes"),
        ("--bounds a=0:1", "not a target"),
    ],
)
def test_options_that_do_not_suit_the_table_are_refused(sh, options, cause):
    assert cause in sh.refusal("fit", save(sh, "t.csv", policies(0, 60)[0]), *options.split())


def two_targets(seed, rows):
    draw = np.random.default_rng(seed)
    x, z = draw.uniform(-2, 2, (2, rows))
    noise = draw.normal(0, 0.1, (2, rows))
    return pd.DataFrame(
        {
            "x": x,
            "z": z,
            "p": np.tanh(x) + np.sin(2 * z) + noise[0],
            "q": 100 * (z * z / 2 - x + noise[1]),
        }
    )


def test_a_row_with_one_target_teaches_it_and_each_has_its_own_error(sh):
    train = two_targets(0, 800)
    # No row has both, and each target's gaps follow an input.
    first = (train.index % 4 == 0) | ((train.z > 0) & (train.index % 4 == 1))
    train = train.assign(p=train.p.where(first), q=train.q.mask(first))
    fit = sh.json("fit", save(sh, "t.csv", train), "--target", "p,q", "--report", "r.html", *QUICK)
    assert fit["rows"] == 800
    assert "nan" not in (sh.folder / "r.html").read_text().lower()
    test = two_targets(1, 2000)
    errors = sh.json("score", "m.json", save(sh, "new.csv", test))["errors"]
    assert errors["p"] < 0.13
    assert errors["q"] < 13
    assert fit["estimated_errors"] == pytest.approx(errors, rel=0.2)
    answers = predict(sh, test, "--interval", 0.9)
    assert test.q.between(answers.q_low, answers.q_high).mean() == pytest.approx(0.9, abs=0.05)
    assert sh.json("score", "m.json", "t.csv")["rows"] == 800


def test_each_target_has_its_own_bounds_and_directions(sh):
    known = ["--increasing", "p=x", "--decreasing", "q=x", "--bounds=p=-1:1.5,q=:300"]
    sh.run("fit", save(sh, "t.csv", two_targets(0, 600)), "--target", "p,q", *known, *QUICK)
    saved = json.loads((sh.folder / "m.json").read_text())
    assert (saved["least"], saved["greatest"]) == ([-1, None], [1.5, 300])
    x, z = np.meshgrid(np.linspace(-9, 9, 60), np.linspace(-4, 4, 20))
    answers = predict(sh, {"x": x.ravel(), "z": z.ravel()})
    assert np.diff(answers.p.to_numpy().reshape(x.shape)).min() >= -1e-12
    assert np.diff(answers.q.to_numpy().reshape(x.shape)).max() <= 1e-10
    assert (answers.p.min(), answers.p.max(), answers.q.max()) == (-1, 1.5, 300)
    test = two_targets(1, 500)
    clipped = test.assign(p=test.p.clip(-1, 1.5), q=test.q.clip(None, 300))
    errors = sh.json("score", "m.json", save(sh, "new.csv", clipped))["errors"]
    assert errors["p"] < 0.13
    assert errors["q"] < 13
    expect_exports_to_agree(sh, test[:100])
