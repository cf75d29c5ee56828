"""What prexp knows of classes that do not declare it. Each module here lists its own in `ADAPTERS`."""

from functools import cache

from sklearn.base import BaseEstimator

from prexp.core.plugins import declared_in
from prexp.learners.capabilities import Adapter, package_of

__all__ = ["adapter_of"]


def adapter_of(estimator: BaseEstimator) -> Adapter:
    estimator_type: type = type(estimator)
    return _adapter_for(estimator_type)(estimator)


@cache
def _adapter_for(estimator_type: type) -> type[Adapter]:
    """That of the nearest base class that has one. No library is imported for this."""
    adapters: list[type[Adapter]] = declared_in(__name__, "ADAPTERS")
    by_type = {name: adapter for adapter in adapters for name in adapter.types}
    for owner in estimator_type.__mro__:
        package = package_of(owner)
        if adapter := by_type.get(f"{package}.{owner.__name__}"):
            return adapter
        if "__init__" in vars(owner) and (adapter := by_type.get(f"{package}.*")):
            return adapter
    return Adapter
