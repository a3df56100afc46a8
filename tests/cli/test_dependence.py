"""How the plain fit holds out rows that depend on each other, and which columns that removes."""

import json

import numpy as np
import pandas as pd
import pytest

LINEAR = ["--max-units", 0]
QUICK = ["--effort", "quick"]


def fit(sh, table, *options, test=None):
    pd.DataFrame(table).to_csv(sh.folder / "t.csv", index=False)
    if test is not None:
        pd.DataFrame(test).to_csv(sh.folder / "test.csv", index=False)
        options = (*options, "--test", "test.csv")
    done = sh.run("fit", "t.csv", "-o", "m.json", "--json", *options)
    inputs = {each["name"] for each in json.loads((sh.folder / "m.json").read_text())["inputs"]}
    return json.loads(done.stdout) | {"said": done.stderr, "inputs": inputs}


def wandering(draw, rows, columns):
    values = draw.normal(size=(rows, columns))
    for row in range(1, rows):
        values[row] += 0.98 * values[row - 1]
    return values / values.std(0)


def series(draw, rows=900):
    a, b, c, drift = wandering(draw, rows, 4).T
    return pd.DataFrame({"a": a, "b": b, "c": c, "y": a + 0.6 * drift})


def independent(draw, rows=900):
    a, b, c, noise = draw.normal(size=(4, rows))
    return pd.DataFrame({"a": a, "b": b, "c": a + c, "y": a * a + np.sin(b) + 0.1 * noise})


def visits(draw, names, each=5):
    who = draw.permutation(np.repeat(np.arange(len(names)), each))
    traits = draw.normal(size=(len(names), 4))[who] + 0.15 * draw.normal(size=(len(who), 4))
    return pd.DataFrame(traits, columns=[*"abc", "y"]).assign(k=np.array(names)[who])[[*"kabcy"]]


def recordings(draw, labels, length=30):
    runs = [draw.normal(size=3) + 0.05 * draw.normal(size=(length, 3)) for _ in labels]
    table = pd.DataFrame(np.vstack(runs), columns=[*"abc"])
    return table.assign(y=np.repeat(labels, length))


def shops(draw):
    shop, a = draw.integers(60, size=900), draw.normal(size=900)
    return {"k": [f"s{i}" for i in shop], "a": a, "y": a + draw.normal(size=60)[shop]}


def grid(draw):
    a, b, c = np.stack(np.meshgrid(*[np.linspace(1, 2, 8)] * 3)).reshape(3, -1)
    return {
        "a": a,
        "b": b,
        "area": a * a,
        "c": c,
        "y": np.sin(6 * a * b) + draw.normal(0, 0.01, 512),
    }


def dated(draw):
    return independent(draw, 200).assign(on=pd.date_range("2020-03-01", periods=200))[
        ["on", *"abcy"]
    ]


TABLES = {
    "shuffled rows": (independent, "random"),
    "a shuffled series": (lambda d: series(d).sample(frac=1, random_state=0), "random"),
    "sorted by an input": (lambda d: independent(d).sort_values("a"), "random"),
    "sorted by the target": (lambda d: independent(d).sort_values("y"), "random"),
    "a grid with a derived column": (grid, "random"),
    "a curve without noise": (
        lambda d: {"i": range(200), "u": d.random(200), "y": np.sin(np.arange(200) / 15)},
        "random",
    ),
    "shops": (shops, "random"),
    "whole measurements": (lambda d: (20 * independent(d)).round().eval("b = a + 1"), "random"),
    "a series": (series, "later_rows"),
    "a series with a clock": (lambda d: series(d).assign(b=np.arange(900) / 8), "later_rows"),
    "rising dates": (dated, "later_rows"),
    "falling dates": (lambda d: dated(d)[::-1], "later_rows"),
    "recorded classes": (lambda d: recordings(d, d.choice([*"pqr"], 40)), "blocks"),
    "recordings sorted by class": (lambda d: recordings(d, [*"p" * 20, *"q" * 20], 12), "blocks"),
    "recorded numbers": (lambda d: recordings(d, d.normal(size=40)), "blocks"),
    "named patients": (lambda d: visits(d, [f"n{i}" for i in range(80)]), "groups"),
    "numbered patients": (lambda d: visits(d, range(500, 580)), "groups"),
    "two visits each": (lambda d: visits(d, [f"n{i}" for i in range(150)], 2), "groups"),
}


@pytest.mark.parametrize("kind", TABLES)
def test_the_validation_suits_the_rows(sh, kind):
    make, expected = TABLES[kind]
    for seed in range(3):
        result = fit(sh, make(np.random.default_rng(seed)), *LINEAR)
        assert result["validation"] == expected, seed
        assert ("shuffled_error" in result) == (expected != "random")


def test_groups_give_the_error_on_new_ones_and_their_name_is_no_input(sh):
    draw = np.random.default_rng(0)
    table, new = visits(draw, range(100)), visits(draw, range(1000, 1400))
    result = fit(sh, table, *QUICK, test=new)
    assert result["estimated_error"] == pytest.approx(result["test_error"], rel=0.2)
    assert result["shuffled_error"] < 0.7 * result["estimated_error"]
    assert "k" not in result["inputs"]
    assert 'on whole groups, since rows with the same "k"' in sh.run("fit", "t.csv", *LINEAR).stdout
    assert fit(sh, table, *QUICK, "--cv", 2)["cv_error"] > 0.8 * result["test_error"]


def test_a_measurement_that_tells_the_groups_apart_stays_an_input(sh):
    draw = np.random.default_rng(0)
    table = visits(draw, 5000 + 7 * draw.permutation(300)[:100])
    result = fit(sh, table.assign(y=table.k / 300 + table.y), *LINEAR)
    assert (result["validation"], "k" in result["inputs"]) == ("groups", True)


def test_a_few_rows_may_lack_their_identifier(sh):
    table = visits(np.random.default_rng(0), [f"n{i}" for i in range(80)])
    table.loc[:4, "k"] = ""
    assert fit(sh, table, *LINEAR)["validation"] == "groups"


def test_options_overrule_what_is_found(sh):
    table = series(np.random.default_rng(0)).assign(g=np.arange(900) % 9)[[*"gabcy"]]
    assert fit(sh, table, *LINEAR, "--shuffle")["validation"] == "random"
    assert fit(sh, table, *LINEAR, "--groups", "g")["validation"] == "groups"
    assert fit(sh, table, *LINEAR, "--validation", "t.csv")["validation"] == "given"
    assert "--shuffle" in sh.refusal("fit", "t.csv", "--shuffle", "--order", "rows")


def test_a_class_with_one_run_is_held_out_in_stretches(sh):
    a, b = wandering(np.random.default_rng(0), 600, 2).T
    kind = np.repeat([0, 1, 2], 200)
    at = pd.date_range("2024-05-01", periods=600, freq="s")
    result = fit(sh, {"at": at, "a": a + 8 * kind, "b": b, "y": np.array([*"pqr"])[kind]}, *QUICK)
    assert (result["validation"], result["inputs"] - {"a", "b"}) == ("blocks", set())
    assert result["estimated_error"] < 0.05


def test_a_streamed_series_is_not_trained_on_its_held_out_rows(sh):
    table = series(np.random.default_rng(0), 9000)
    table.loc[7900:, "y"] += 5
    table.loc[7900:, "c"] += 9
    result = fit(sh, table, *QUICK, "--memory", "1M")
    assert result["validation"] == "later_rows"
    assert result["estimated_error"] > 2 > result["shuffled_error"]


@pytest.mark.parametrize("name", ["Id", "pressure"])
def test_a_counter_is_judged_by_evidence_and_not_by_its_name(sh, name):
    draw = np.random.default_rng(0)
    count, (u, noise) = np.arange(2000, 2200), draw.normal(size=(2, 200))
    mixed, y = draw.permutation(200), u + 0.3 * noise
    ranks = np.argsort(np.argsort(y))

    def kept(counter, target, *options):
        result = fit(sh, {name: counter, "u": u, "y": target}, *LINEAR, *options)
        assert ("counts the rows" in result["said"]) == (name not in result["inputs"])
        return name in result["inputs"]

    assert kept(count, y + count / 40)
    assert kept(mixed, y + mixed / 40)
    assert not kept(count, y)
    assert not kept(mixed, y)
    assert not kept(ranks, y)
    assert not kept(ranks, np.where(ranks < 80, "low", "high"))
    assert kept(count, y, "--keep", name)


def test_a_trend_carries_on_past_the_last_day(sh):
    draw = np.random.default_rng(0)
    day, (a, noise) = np.arange(1300), draw.normal(size=(2, 1300))
    on = pd.date_range("2019-01-01", periods=1300)
    table = pd.DataFrame({"on": on, "a": a, "y": day / 100 + 3 * np.abs(a) + 0.3 * noise})
    result = fit(sh, table[:1000], *QUICK, test=table[1000:])
    # A trend that stopped at the last day would miss by 1.7.
    assert result["test_error"] < 1


@pytest.mark.parametrize("seed", range(3))
def test_a_drifting_signal_is_not_given_up_for_a_constant(sh, seed):
    assert fit(sh, series(np.random.default_rng(seed)), *QUICK)["parameters"] > 1


def test_columns_that_are_chosen_from_noise_promise_nothing(sh):
    draw = np.random.default_rng(0)
    table = pd.DataFrame(draw.normal(size=(80, 300))).add_prefix("x")
    noise = draw.normal(size=80)
    assert (
        fit(sh, table.assign(y=noise), *QUICK, "--max-inputs", 6)["estimated_error"]
        > 0.9 * noise.std()
    )
    result = fit(sh, table.assign(y=3 * table.x7 + noise), *QUICK, "--max-inputs", 6)
    assert "x7" in result["inputs"]
    assert 0.8 < result["estimated_error"] < 2
