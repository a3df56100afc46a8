"""Idle columns, many levels, and what each column is worth."""

import json

import numpy as np
import pandas as pd
import pytest

QUICK = ["--effort", "quick"]


def fit(sh, columns, training_rows, *options):
    table = pd.DataFrame(columns)
    table[:training_rows].to_csv(sh.folder / "train.csv", index=False)
    table[training_rows:].to_csv(sh.folder / "test.csv", index=False)
    return sh.json("fit", "train.csv", "--test", "test.csv", "-o", "m.json", *QUICK, *options)


def numbered(x, y):
    return {**{f"x{k}": column for k, column in enumerate(x.T)}, "y": y}


def labels(codes):
    return [f"s{code}" for code in codes]


@pytest.mark.parametrize("columns", [200, 2000])
def test_a_few_useful_columns_are_found_among_many_and_alone_are_needed(sh, columns):
    draw = np.random.default_rng(columns)
    x = draw.normal(size=(400, columns))
    result = fit(sh, numbered(x, 2 * x[:, 5] - 3 * abs(x[:, 77]) + draw.normal(0, 0.3, 400)), 250)
    assert {"x5", "x77"} <= set(result["columns"])
    assert len(result["columns"]) < 5
    assert result["test_error"] < 0.45
    pd.read_csv(sh.folder / "test.csv")[result["columns"]].to_csv(
        sh.folder / "few.csv", index=False
    )
    assert sh.csv("predict", "m.json", "few.csv") == sh.csv("predict", "m.json", "test.csv")


@pytest.mark.parametrize("columns", [300, 2000])
def test_columns_that_only_luck_chose_promise_nothing(sh, columns):
    draw = np.random.default_rng(1)
    result = fit(sh, numbered(draw.normal(size=(400, columns)), draw.normal(size=400)), 200)
    assert result["estimated_error"] > 0.85
    assert result["test_error"] < 1.15


def test_a_weak_input_of_a_precise_law_is_not_screened_out(sh):
    x = np.random.default_rng(2).uniform(-1, 1, (1500, 12))
    result = fit(sh, numbered(x, np.sin(3 * x[:, 0]) + 0.01 * x[:, 7]), 1000)
    assert result["test_error"] < 0.002


def test_columns_that_matter_only_together_stay(sh):
    draw = np.random.default_rng(3)
    x = draw.normal(size=(3000, 10))
    y = x[:, 0] + np.sign(x[:, 3] * x[:, 4] * x[:, 5]) + draw.normal(0, 0.1, 3000)
    assert fit(sh, numbered(x, y), 2500)["test_error"] < 0.6


def test_keep_holds_a_column_in(sh):
    draw = np.random.default_rng(4)
    x = draw.normal(size=(300, 40))
    y = x[:, 0] + draw.normal(0, 0.1, 300)
    # A student could still prune it.
    linear = [numbered(x, y), 200, "--max-units", 0]
    assert fit(sh, *linear)["columns"] == ["x0"]
    assert fit(sh, *linear, "--keep", "x9")["columns"] == ["x0", "x9"]


def shops(levels=3000, rows=10_000):
    draw = np.random.default_rng(5)
    shop, a = draw.permutation(rows) % levels, draw.normal(size=rows)
    y = 2 * draw.normal(size=levels)[shop] + a + draw.normal(0, 0.2, rows)
    return {"shop": labels(shop), "a": a, "y": y}


def test_a_level_of_three_rows_has_one_number(sh):
    result = fit(sh, shops(), 9700)
    assert result["test_error"] < 0.3
    assert result["parameters"] < 3300
    header, *rows = sh.csv("predict", "m.json", "test.csv", "--reasons")
    assert (
        np.std([float(row[next(k for k, n in enumerate(header) if "shop" in n)]) for row in rows])
        > 1.5
    )


def test_levels_count_towards_a_limit_of_size(sh):
    result = fit(sh, shops(400, 3000), 2500, "--max-parameters", 200)
    assert 100 < result["parameters"] <= 200
    assert result["test_error"] < 1.6


def test_idle_levels_leak_nothing_and_take_no_room(sh):
    draw = np.random.default_rng(6)
    a = draw.normal(size=4000)
    y = np.where(a + draw.logistic(size=4000) > 0, "yes", "no")
    result = fit(sh, {"shop": labels(draw.integers(0, 800, 4000)), "a": a, "y": y}, 3000)
    assert result["columns"] == ["a"]
    assert result["estimated_error"] == pytest.approx(result["test_error"], abs=0.04)


def test_a_level_may_have_a_slope_of_its_own(sh):
    draw = np.random.default_rng(7)
    shop, (a, b) = draw.integers(0, 100, 5000), draw.normal(size=(2, 5000))
    y = draw.normal(size=100)[shop] * a + b + draw.normal(0, 0.2, 5000)
    assert fit(sh, {"shop": labels(shop), "a": a, "b": b, "y": y}, 4000)["test_error"] < 0.3


def test_many_levels_tell_many_classes(sh):
    draw = np.random.default_rng(8)
    shop = draw.integers(0, 200, 3000)
    kinds = [f"kind {kind}" for kind in draw.integers(0, 12, 200)[shop]]
    result = fit(sh, {"shop": labels(shop), "a": draw.normal(size=3000), "y": kinds}, 2500)
    assert result["test_error"] < 0.02


def test_a_level_with_no_numbers_is_known_but_not_exported(sh):
    draw = np.random.default_rng(9)
    shop = draw.integers(0, 100, 3000)
    fit(
        sh,
        {"shop": labels(shop), "y": (shop < 5) + draw.normal(0, 0.1, 3000)},
        2500,
        "--max-parameters",
        40,
    )
    (table,) = json.loads((sh.folder / "m.json").read_text())["level_tables"]
    own = len(table["numbers"][0])
    assert set(labels(range(5))) <= set(table["levels"][:own])
    assert (own <= 20, len(table["levels"])) == (True, 100)
    assert sh.run("predict", "m.json", "test.csv").stderr == ""
    sh.run("export", "m.json", "-o", "m.h")
    assert f'"{table["levels"][-1]}"' not in (sh.folder / "m.h").read_text()


def test_threads_change_no_tree_and_no_level(sh):
    models = []
    for threads in (1, 3):
        table = shops(100, 1500)
        fit(
            sh,
            {"idle": np.arange(1500) * 7919 % 101, **table, "y": table["y"] > table["a"] ** 2},
            1400,
            "--threads",
            threads,
        )
        models.append((sh.folder / "m.json").read_text())
    assert models[0] == models[1]


def test_show_and_the_report_give_the_importance_that_the_fit_saved(sh):
    draw = np.random.default_rng(10)
    weak, idle, strong = draw.normal(size=(3, 1200))
    y = 2 * np.sin(strong) + 0.5 * weak + draw.normal(0, 0.3, 1200)
    fit(sh, {"weak": weak, "idle": idle, "strong": strong, "y": y}, 1000, "--report", "r.html")
    model = json.loads((sh.folder / "m.json").read_text())
    losses = {each["column"]: each["loss"] for each in model["importances"]}
    # Shuffling a term adds twice its variance.
    assert losses["weak"] == pytest.approx(2 * 0.25 / np.var(y), rel=0.25)
    assert losses.get("idle", 0) < 0.01
    share = f"{100 * losses['strong'] / sum(losses.values()):.1f}%"
    assert f'{share}  "strong"' in sh.run("show", "m.json").stdout
    page = (sh.folder / "r.html").read_text()
    assert share in page.split("Input importance")[1]
    drawing = page.split("<h2>Network</h2>")[1]
    assert drawing.index("strong") < drawing.index("weak")
