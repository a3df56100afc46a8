import math
from fractions import Fraction

import pytest


def exact_r_squared(rows):
    """By elimination in rational numbers, on the decimals as they are written."""
    values = [[Fraction(repr(cell)) for cell in row] for row in rows]
    columns = [
        [v - sum(column) / len(rows) for v in column] for column in zip(*values, strict=True)
    ]
    gram = [[sum(a * b for a, b in zip(u, v, strict=True)) for v in columns] for u in columns]
    total = gram[-1][-1]
    for i, pivot in enumerate(gram[:-1]):
        for row in gram[i + 1 :]:
            factor = row[i] / pivot[i]
            row[:] = [a - factor * b for a, b in zip(row, pivot, strict=True)]
    return float(1 - gram[-1][-1] / total)


def criterion(sh, rows):
    header = [f"x{i}" for i in range(len(rows[0]))]
    return sh.json("criterion", sh.write("t.csv", [header, *rows]), "--task", "regress")


def test_iris_gives_pillais_trace(sh):
    result = sh.json("criterion", sh.tables / "iris.csv")
    assert result == {"value": pytest.approx(1.19189882504146, abs=1e-10), "rank": 4}


@pytest.mark.parametrize(
    ("low", "high", "full_rank"),
    [(-1, 1, True), (0, 1, True), (0, 20, True), (0.2, 1, None), (-9, -3, None), (10, 11, False)],
)
def test_powers_are_right_or_report_the_lost_rank(sh, low, high, full_rank):
    xs = [low + (high - low) * i / 39 for i in range(40)]
    rows = [[x**k for k in range(1, 11)] + [math.sin(i * i)] for i, x in enumerate(xs)]
    result = criterion(sh, rows)
    assert full_rank in (None, result["rank"] == 10)
    if result["rank"] == 10:
        assert result["value"] == pytest.approx(exact_r_squared(rows), abs=1e-8)
    else:
        assert "rank" in sh.run("criterion", "t.csv").stderr


def test_repeated_constant_and_offset_columns_add_no_rank(sh):
    rows = [[math.sin(i), math.cos(3 * i), math.sin(i * i)] for i in range(30)]
    result = criterion(sh, [[a, b, 0.1, a, 1e9 + a + b, y] for a, b, y in rows])
    assert result == {"value": pytest.approx(exact_r_squared(rows), abs=1e-12), "rank": 2}
