"""What the stand-ins have in common."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.parallel import Parallel, delayed

from prexp.core.digests import canonical
from prexp.learners.adapters import adapter_of
from prexp.learners.capabilities import Features, TrainingSet
from prexp.learners.estimator import Variant

T = TypeVar("T")
# The side of the largest square matrix that is shared, which then takes 512 MiB. It decides the rounding,
# so it must not depend on the machine or on the sweep.
MOST_SIDE = 8192


class StandIn(BaseEstimator):
    """A variant is computed in the same way alone and among others, so sharing changes no bit of it."""

    def __init__(self, estimator: BaseEstimator) -> None:
        self.estimator = estimator

    def fit_each(self, training: TrainingSet, variants: Sequence[Variant]) -> None:
        self.shares_ = self._can_share(training.features)
        if self.shares_:
            self._fit_together(training, variants)
        else:
            apart = in_threads(lambda variant: self._fitted_alone(training, variant), variants)
            self.apart_ = dict(zip(map(name_of, variants), apart, strict=True))

    def outputs_each(self, features: Features, variants: Sequence[Variant]) -> list[np.ndarray]:
        if self.shares_:
            return self._outputs_together(features, variants)
        return in_threads(lambda variant: output_of(self.apart_[name_of(variant)], features), variants)

    def _fitted_alone(self, training: TrainingSet, variant: Variant) -> BaseEstimator:
        estimator = clone(self.estimator).set_params(**variant)
        adapter_of(estimator).fit(training, [{}])
        return estimator

    def _can_share(self, features: Features) -> bool:
        raise NotImplementedError

    def _fit_together(self, training: TrainingSet, variants: Sequence[Variant]) -> None:
        raise NotImplementedError

    def _outputs_together(self, features: Features, variants: Sequence[Variant]) -> list[np.ndarray]:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.estimator)


def name_of(variant: Variant) -> str:
    return canonical({name: repr(value) for name, value in variant.items()})


def output_of(fitted: BaseEstimator, features: Features) -> np.ndarray:
    return adapter_of(fitted).outputs_each(features, [{}])[0]


def in_threads(function: Callable[[Variant], T], variants: Sequence[Variant]) -> list[T]:
    """In as many as the worker has been given. The solvers release the GIL."""
    return Parallel(require="sharedmem")(delayed(function)(variant) for variant in variants)
