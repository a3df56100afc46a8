"""Small neural networks that build themselves, as scikit-learn estimators."""

import importlib
from typing import TYPE_CHECKING

from . import _core

__version__: str = _core.version
__all__ = [
    "GrowMLPClassifier",
    "GrowMLPRegressor",
    "Growth",
    "check_criterion",
    "criterion",
    "load",
]

if TYPE_CHECKING:
    from ._criterion import check_criterion, criterion
    from ._estimators import GrowMLPClassifier, GrowMLPRegressor, load
    from ._growth import Growth
else:
    # On first use, since the command needs none of them and scikit-learn takes a second to load.
    def __getattr__(name: str) -> object:
        for home in ("_estimators", "_criterion", "_growth") if name in __all__ else ():
            if found := getattr(importlib.import_module(f".{home}", __name__), name, None):
                return globals().setdefault(name, found)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
