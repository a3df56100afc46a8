"""Small neural networks that build themselves, as scikit-learn estimators."""

from . import _core
from ._criterion import check_criterion, criterion
from ._estimators import GrowMLPClassifier, GrowMLPRegressor, load
from ._growth import Growth

__version__: str = _core.version
__all__ = [
    "GrowMLPClassifier",
    "GrowMLPRegressor",
    "Growth",
    "check_criterion",
    "criterion",
    "load",
]
