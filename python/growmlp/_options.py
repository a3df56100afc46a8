"""Between Python's arguments and the core's options and messages, which are the command line's."""

import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from . import _core

_QUOTED_OR_FLAG = re.compile(r'"(?:\\.|[^"\\])*"|(?<![\w/-])--([a-z][a-z-]*)')
_REMEDIES = {
    "categories": "the dtype 'category' for",
    "ignore": "DataFrame.drop",
    "increasing": "monotonic_cst",
    "decreasing": "monotonic_cst",
    "interval": "coverage",
    "validation": "X_val",
}


def _reworded(message: str) -> str:
    def argument(match: re.Match[str]) -> str:
        flag = match[1]
        return match[0] if flag is None else _REMEDIES.get(flag, flag.replace("-", "_"))

    return _QUOTED_OR_FLAG.sub(argument, message)


def warn(message: str) -> None:
    warnings.warn(_reworded(message), stacklevel=3)


@contextmanager
def python_errors() -> Iterator[None]:
    try:
        yield
    except _core.InputError as error:
        raise ValueError(_reworded(str(error))) from None


def hardware(device: str, n_threads: int | None) -> _core.Hardware:
    kind, _, gpu = str(device).partition(":")
    return _core.Hardware(kind, None if n_threads is None else str(n_threads), gpu or "0")


def as_flags(options: Mapping[str, Any]) -> dict[str, str]:
    """None and False leave an option out."""
    flags = {}
    for name, value in options.items():
        plain = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
        if plain is None or plain is False:
            continue
        items = plain if isinstance(plain, list | tuple) else ["true" if plain is True else plain]
        flags["--" + name.replace("_", "-")] = ",".join(map(str, items))
    return flags
