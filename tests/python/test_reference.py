"""docs/python-reference.md names everything that is public."""

import inspect
import re
from pathlib import Path

import growmlp
import pandas as pd

REFERENCE = (Path(__file__).parents[2] / "docs/python-reference.md").read_text()
IN_CODE_STYLE = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", REFERENCE))))


def public_names(thing):
    """Its attributes, and the parameters of those that are functions or classes of ours."""
    names = {name for name in dir(thing) if not name.startswith("_")} - set(dir(tuple))
    for member in [getattr(thing, name) for name in names]:
        if callable(member) and member.__module__.startswith("growmlp"):
            names |= inspect.signature(member).parameters.keys()
    return names


def test_the_reference_has_every_public_name():
    X = pd.DataFrame({"a": [row**2 for row in range(20)], "b": [0.5, 3, 1, 2] * 5})
    y = X["a"] % 2
    growth = growmlp.Growth(X, y, task="regress", random_state=0)
    things = [growmlp, growth, growth.start(), growth.screen(growth.start())[0]]
    for kind in (growmlp.GrowMLPClassifier, growmlp.GrowMLPRegressor):
        things.append(kind(max_units=1, random_state=0).fit(X, y))
    names = set().union(*map(public_names, things))
    assert {"load", "X_val", "gain", "summary_"} <= names
    # scikit-learn makes a set_METHOD_request for each method that takes more than X and y.
    assert {name for name in names - IN_CODE_STYLE if not name.endswith("_request")} == set()
