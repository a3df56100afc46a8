"""Small neural networks that build themselves, as scikit-learn estimators."""

from . import _core
from ._criterion import criterion
from ._estimators import GrowMLPClassifier, GrowMLPRegressor, load

__version__: str = _core.version
__all__ = ["GrowMLPClassifier", "GrowMLPRegressor", "criterion", "load"]
