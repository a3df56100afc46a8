import json

import generated
import numpy as np
import pytest

KINDS = {
    "tanh": {},
    "pruned relu": {"kept": 0.3, "activation": "relu"},
    "radial cascade": {
        "activation": "radial",
        "hidden": [2, 4],
        "cascade": True,
        "shortcuts": True,
    },
    "sine": {"activation": "sine", "cascade": True, "hidden": [5]},
    "gelu": {"activation": "gelu"},
    "linear": {"curves": False, "hidden": []},
    "two classes": {"classes": ["low", "high"], "activation": "smooth-relu"},
    "three classes": {"classes": ["10", "20", "30"]},
    "clipped logarithms": {"top": {"logarithmic": True, "least": 0.35, "greatest": 30}},
}


def write_model(sh, top=None, **kind):
    model = generated.write_model(sh.folder / "m.json", **kind) | (top or {})
    (sh.folder / "m.json").write_text(json.dumps(model))
    return model


def explained(sh, model, table, *options):
    """Each column of the output, and the values that reasons and derivatives are of."""
    options = [*options, *(["--probabilities"] if model["classes"] else [])]
    header, *rows = sh.csv("predict", "m.json", sh.write("new.csv", table), *options)
    first = 1 if model["classes"] else 0
    numbers = np.array([row[first:] for row in rows], float)
    columns = dict(zip(header[first:], numbers.T, strict=True))
    if not model["classes"]:
        return columns, {"y": columns["y"], "z": columns["z"]}
    p = np.sort(numbers[:, : len(model["classes"])], axis=1)
    return columns, {"y": np.log(p[:, -1] / p[:, :-1].sum(axis=1))}


@pytest.mark.parametrize("kind", KINDS)
def test_reasons_add_up_to_the_prediction(sh, kind):
    model = write_model(sh, **KINDS[kind])
    columns, values = explained(sh, model, generated.rows(), "--reasons")
    for target, value in values.items():
        own = f"_{target}" if len(values) > 1 else ""
        shares = [columns[name] for name in columns if name.startswith(f"reason{own}_")]
        assert len(shares) >= 6
        assert np.abs(columns[f"baseline{own}"] + sum(shares) - value).max() < 1e-8


@pytest.mark.parametrize("kind", KINDS)
def test_derivatives_match_finite_differences(sh, kind):
    model = write_model(sh, **KINDS[kind])
    header, *rows = generated.rows(60)
    columns, _ = explained(sh, model, [header, *rows], "--derivatives")
    assert "d_y_d_colour" not in columns
    for name in ["a", "b", "skewed", "plain"]:
        place, step = header.index(name), 1e-7

        def moved(by, place=place):
            return [
                [c + by if i == place and c != "" else c for i, c in enumerate(r)] for r in rows
            ]

        (_, up), (_, down) = (explained(sh, model, [header, *moved(by)]) for by in (step, -step))
        for target in up:
            slopes = (up[target] - down[target]) / (2 * step)
            assert columns[f"d_{target}_d_{name}"] == pytest.approx(slopes, rel=1e-4, abs=1e-6)


def test_an_unused_column_gets_nothing_and_a_line_shows_its_coefficients(sh):
    draw = np.random.default_rng(0)
    a, b = draw.normal(size=(2, 200))
    table = [["a", "fixed", "b", "y"], *np.c_[100 * a, 0 * a + 7, b, 5 + 3 * a - 20 * b].tolist()]
    sh.run("fit", sh.write("line.csv", table), "-o", "m.json")
    header, *rows = sh.csv("predict", "m.json", "line.csv", "--reasons", "--derivatives")
    columns = dict(zip(header, np.array(rows, float).T, strict=True))
    assert not columns["reason_fixed"].any()
    assert columns["reason_b"] == pytest.approx(-20 * (b - b.mean()), abs=1e-3)
    assert columns["d_y_d_a"] == pytest.approx(0.03, rel=1e-4)

    lines = [line.split() for line in sh.run("show", "m.json").stdout.splitlines()]
    ranked = lines.index(["columns", "by", "importance"])
    assert [line[1] for line in lines[ranked + 1 : ranked + 4]] == ['"b"', '"a"', '"fixed"']
    formula = lines.index(["coefficients", "of", '"y"'])
    numbers = [float(line[0]) for line in lines[formula + 1 : formula + 4]]
    assert numbers == pytest.approx([5, 0.03, -20], rel=1e-4)
