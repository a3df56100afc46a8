from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Reals = NDArray[np.float64]
_Warn = Callable[[str], None]

version: str

class InputError(ValueError): ...

class Hardware:
    def __init__(self, device: str, threads: str | None, gpu: str) -> None: ...

class Cells:
    def __init__(self, named: bool) -> None: ...
    def add_numbers(self, name: str, values: NDArray[np.floating[Any]], /) -> None: ...
    def add_texts(self, name: str, texts: list[str], codes: NDArray[np.int64], /) -> None: ...

class Model:
    @staticmethod
    def load(path: str, /) -> Model: ...
    def save(self, path: str, /) -> None: ...
    def export(self, path: str, precision: str, warn: _Warn, /) -> tuple[int, float, int, int]: ...
    def predict(
        self, cells: Cells, hardware: Hardware, warn: _Warn, /
    ) -> tuple[_Reals, NDArray[np.uint64]]: ...
    def last_states(self, cells: Cells, hardware: Hardware, warn: _Warn, /) -> _Reals: ...
    def targets(self) -> list[str]: ...
    def curve(self) -> list[tuple[list[int], int, float]]: ...
    def classes(self) -> list[str]: ...
    def columns(self) -> list[str]: ...
    def inputs(self) -> int: ...
    def hidden(self) -> list[int]: ...
    def parameters(self) -> int: ...

class FitOptions:
    def __init__(
        self,
        method: str,
        given: dict[str, str],
        hardware: Hardware,
        seed: int,
        max_units: str | None,
        precision: str | None,
    ) -> None: ...
    def set_roles(
        self,
        classify: bool,
        targets: list[str],
        ignored: list[str],
        categories: list[str],
        classes: list[str],
        /,
    ) -> None: ...

class Rows:
    def numbers(self, name: str, /) -> _Reals: ...
    def texts(self, name: str, /) -> list[str]: ...

def fit(
    cells: Cells,
    options: FitOptions,
    teacher: Callable[[Rows, list[str]], _Reals] | None,
    progress: Callable[[int, int, float | None], None] | None,
    warn: _Warn,
) -> tuple[Model, str]: ...
def criterion(
    X: _Reals,
    Y: _Reals,
    weights: _Reals,
    classify: bool,
    activation: str,
    ridge: float,
    precision: str,
    hardware: Hardware,
    /,
) -> tuple[_Reals, _Reals]: ...
