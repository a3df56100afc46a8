"""Bounds and directions, for all the targets or for each."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core


def _by_target(value: Any, targets: list[str], argument: str) -> dict[str | None, Any]:
    """A list has an entry for each target, and a dict names some. None stands for all."""
    if isinstance(value, Mapping):
        if all(isinstance(each, Mapping | list | tuple | np.ndarray) for each in value.values()):
            return {
                targets[key] if isinstance(key, int) else key: each for key, each in value.items()
            }
    elif np.iterable(value) and any(np.iterable(each) for each in value):
        if len(list(value)) != len(targets):
            raise ValueError(f"{argument} must have an entry for each of {len(targets)} targets.")
        return {name: each for name, each in zip(targets, value, strict=True) if each is not None}
    return {} if value is None else {None: value}


def set_bounds(options: _core.FitOptions, bounds: Any, targets: list[str]) -> None:
    for target, ends in _by_target(bounds, targets, "bounds").items():
        if np.shape(ends) != (2,):
            raise ValueError("bounds must be a pair, such as (0, None).")
        low, high = ends
        options.set_bounds(
            target, -np.inf if low is None else float(low), np.inf if high is None else float(high)
        )


def set_directions(
    options: _core.FitOptions, constraints: Any, columns: list[str], targets: list[str]
) -> None:
    """Each target's are in one of scikit-learn's forms of `monotonic_cst`."""
    for target, own in _by_target(constraints, targets, "monotonic_cst").items():
        if not isinstance(own, Mapping) and np.shape(own) != (len(columns),):
            raise ValueError(
                f"monotonic_cst must have one value for each of {len(columns)} columns."
            )
        ways = own if isinstance(own, Mapping) else dict(zip(columns, own, strict=True))
        if any(way not in (-1, 0, 1) for way in ways.values()):
            raise ValueError("monotonic_cst may hold only 1, 0 and -1.")
        rising, falling = ([str(name) for name in ways if ways[name] == way] for way in (1, -1))
        if rising or falling:
            options.set_directions(target, rising, falling)
