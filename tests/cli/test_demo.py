"""The fits of `make demo` and of the README."""

import re

import pytest


# Five seeds give 3.5 to 3.75, and in 2 kB two processors give 4.0 and 4.2. Three units give over 6.
@pytest.mark.parametrize(("options", "most"), [([], 4.0), (["--max-flash", 2048], 4.7)])
def test_the_demos_table_is_fitted_well_and_with_no_warning(sh, options, most):
    train, test = (sh.root / f"examples/concrete.{part}.csv" for part in ("train", "test"))
    result = sh.run("fit", train, "--test", test, "-o", "m.json", *options)
    assert result.stderr == ""
    printed = float(re.search(r"test error   RMSE (\S+)", result.stdout)[1])
    assert printed < most
    assert sh.json("score", "m.json", test)["error"] == pytest.approx(printed, rel=1e-4)
