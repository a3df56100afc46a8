"""Model files with random weights, and rows for them, so that a test need not depend on a fit."""

import json

import numpy as np

COLOURS = ["red", "grün", "blue"]
# The empty level is a missing value, and the last ten have no numbers of their own.
SHOPS = ["", *(f"shop {number}" for number in range(299))]


def numbers(draw, name, plain, knot_counts, **scaling):
    """A column's plain number, and a curve for each count. A count of 0 shares the last knots."""
    inputs = [{"name": name, **scaling}] if plain else []
    knots = np.zeros(0)
    for count in knot_counts:
        if count:
            knots = np.cumsum(draw.uniform(0.2, 1.8, count)) * 5 / (count + 1) - 2.5
        heights = np.cumsum(draw.normal(0, 2 / np.sqrt(len(knots)), len(knots)))
        curve = {"knots": knots.tolist()} if count else {}
        curve["heights"] = (heights - np.interp(0, knots, heights)).tolist()
        inputs.append({"name": name, **scaling, "curve": curve})
    return inputs


def every_kind_of_input(draw, curves):
    def column(name, plain, knot_counts, **scaling):
        return numbers(draw, name, plain or not curves, knot_counts if curves else [], **scaling)

    def indicator(name, **kind):
        return {"name": name, "offset": draw.uniform(0.1, 0.5), "spread": 0.5, **kind}

    taming = {"centre": 0.5, "width": 0.3}
    return [
        *column("a", True, [9, 0], offset=10.3, spread=2, range=[4, 16]),
        indicator("a", missing=True),
        *[indicator("colour", level=level) for level in COLOURS],
        indicator("colour", missing=True),
        *column("b", False, [129, 0, 0, 0], offset=0.1, spread=1.1, range=[-3, 3]),
        *column("skewed", False, [2, 6], offset=1.5, spread=2, taming=taming, range=[0.01, 900]),
        indicator("skewed", missing=True),
        indicator("on", level="n", other_level="y"),
        *column("plain", True, [], offset=0, spread=1, range=[-3, 3]),
        *([indicator("gap", missing=True)] if curves else []),
    ]


def layer(draw, reads, units, activation, kept, cascade=False, shortcuts=False):
    fan_ins = [reads + unit * cascade for unit in range(units)]
    signals = [np.flatnonzero(draw.random(fan_in) < kept).tolist() for fan_in in fan_ins]
    if kept < 1 and units > 4:
        signals[1] = []
    weights = [draw.normal(0, (1 + len(s)) ** -0.5, 1 + len(s)).tolist() for s in signals]
    dense = {"activation": activation, "cascade": cascade, "shortcuts": shortcuts, "units": weights}
    return {**dense, "reads": signals} if kept < 1 else dense


def write_model(
    path,
    hidden=(24, 16),
    activation="tanh",
    kept=1,
    curves=True,
    classes=(),
    inputs=None,
    shops=False,
    **wiring,
):
    draw = np.random.default_rng(0)
    inputs = inputs or every_kind_of_input(draw, curves)
    if shops:
        looked_up = {"name": "shop", "offset": 0, "spread": 1, "table": 0}
        inputs = [{**looked_up, "entry": 0}, {**looked_up, "entry": 2}, *inputs]
    layers, reads = [], len(inputs)
    for units in hidden:
        layers.append(layer(draw, reads, units, activation, kept, **wiring))
        reads = units + reads * wiring.get("shortcuts", False)
    outputs = {0: 2, 2: 1}.get(len(classes), len(classes))
    shortcuts = wiring.get("shortcuts", False)
    layers.append(layer(draw, reads, outputs, "linear", min(1, 2 * kept), shortcuts=shortcuts))
    targets = [{"name": "y", "offset": 3, "spread": 2}, {"name": "z", "offset": -1, "spread": 0.1}]
    model = {
        "format": "growmlp-model",
        "version": 2,
        "task": "classify" if classes else "regress",
        "inputs": inputs,
        "targets": targets[:1] if classes else targets,
        "classes": list(classes),
        "sharpness": 1.5 if classes else 1,
        "layers": layers,
        "axes": [],
    }
    if shops:
        table = {"levels": SHOPS, "numbers": draw.normal(size=(3, len(SHOPS) - 10)).tolist()}
        model |= {"version": 3, "level_tables": [table]}
    path.write_text(json.dumps(model))
    return model


def rows(count=200):
    """With missing cells and a new level. Columns that only curves read have extreme values."""
    draw = np.random.default_rng(1)
    table = [["a", "colour", "b", "skewed", "on", "plain", "gap", "shop", "y", "z"]]
    for row in range(count):
        a, b, log, plain, gap = draw.normal(0, 1.3, 5)
        colour, on = draw.choice([*COLOURS, "unseen"]), draw.choice(["n", "y"])
        cells = [10 + 2 * a, colour, b, np.exp(2 * log), on, plain, gap]
        shop = ["new shop", "NA", *SHOPS][row * 37 % 302 if row % 9 else row % 2]
        table.append(
            [*["" if draw.random() < 0.1 else c for c in cells], shop, np.sin(a) + b, plain]
        )
    return table


def extreme_rows():
    table = rows(4)
    for row, value in zip(table[1:], [3e38, -3e38, 1e-44, 0], strict=True):
        row[2] = row[3] = row[6] = value
    return table[1:]
