import io
import json

import numpy as np
import pandas as pd
import pytest
from systems import BUILDS, GROWMLP, ROOT, run

FITS = {
    "demo": (ROOT / "examples/concrete", []),
    "classes": (ROOT / "build/tables/iris", ["--probabilities"]),
}


@pytest.mark.parametrize("table", FITS)
@pytest.mark.parametrize("maker", GROWMLP)
def test_a_model_predicts_the_same_on_every_system(tmp_path, maker, table):
    stem, options = FITS[table]
    train, test, model = f"{stem}.train.csv", f"{stem}.test.csv", tmp_path / "m.json"
    # qemu multiplies vectors hundreds of times more slowly.
    effort = ["--effort", "quick"] if maker == "arm" else []
    report = json.loads(
        run(*GROWMLP[maker], "fit", train, "--test", test, "-o", model, *effort, "--json")
    )
    # A linear model's RMSE on the demo is over 10, and a constant misses two irises in three.
    assert report["test_error"] < {"demo": 5.5, "classes": 0.15}[table]
    own, *others = (
        pd.read_csv(io.StringIO(run(*GROWMLP[system], "predict", model, test, *options)))
        for system in [maker, *(GROWMLP.keys() - {maker})]
    )
    assert np.ptp(own.iloc[:, -1]) > 0.5
    for other in others:
        pd.testing.assert_frame_equal(other, own, rtol=1e-9, atol=1e-12)


def test_the_command_and_the_library_compile_for_macos():
    objects = list((BUILDS / "macos").glob("c*/CMakeFiles/*.dir/**/*.o"))
    assert {"growmlp_commands.dir", "growmlp_csv.dir"} <= {p for o in objects for p in o.parts}
    mach_o_for_arm = bytes.fromhex("cffaedfe0c000001")
    assert {file.read_bytes()[:8] for file in objects} == {mach_o_for_arm}


def test_the_wheels_workflow_is_sound():
    run(BUILDS / "actionlint/bin/actionlint", ROOT / ".github/workflows/wheels.yml")
    for system in ("linux", "macos", "windows"):
        listing = ["--platform", system, "--archs", "auto64", "--print-build-identifiers"]
        wheels = run(BUILDS / "tools/bin/cibuildwheel", *listing, cwd=ROOT).split()
        assert wheels[0].startswith("cp311-")
        assert (len(wheels) > 1) == (system == "windows")
