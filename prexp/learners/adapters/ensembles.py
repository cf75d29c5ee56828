"""scikit-learn's ensembles whose first n members are what a fit of n would make."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import ClassVar

import numpy as np
from joblib import effective_n_jobs
from sklearn.utils.validation import validate_data
from threadpoolctl import threadpool_limits

from prexp.core.prediction import ScoreKind
from prexp.learners.adapters.scikit import HighestScore
from prexp.learners.capabilities import Adapter, Features, TrainingSet
from prexp.learners.estimator import Variant

_THREADED_ROWS = 10_000


class Ensemble(HighestScore):
    types: ClassVar[tuple[str, ...]] = ()
    size = "n_estimators"  # the parameter that counts the members

    @property
    def shared_params(self) -> tuple[str, ...]:
        return (self.size,) if self.is_stock else ()

    def fit(self, training: TrainingSet, variants: Sequence[Variant]) -> None:
        if self.is_stock:
            self.estimator.set_params(**{self.size: max(variant[self.size] for variant in variants)})
        super().fit(training, variants)

    def outputs_each(self, features: Features, variants: Sequence[Variant]) -> list[np.ndarray]:
        if not self.is_stock:
            return super().outputs_each(features, variants)
        wanted, kept = {variant[self.size] for variant in variants}, {}
        for count, stage in enumerate(self.stages(self.accepted(features)), 1):
            if count in wanted:
                kept[count] = stage.copy()
        # Boosting may stop before its last round.
        return [kept.get(variant[self.size], stage) for variant in variants]

    def stages(self, features: Features) -> Iterator[np.ndarray]:
        """The output of the first member, of the first two, and so on."""
        return getattr(self.estimator, f"staged_{self.scoring_method}")(features)


class Forest(Ensemble):
    types = ("sklearn.RandomForestClassifier",)

    @property
    def uses_threads(self) -> bool:
        return self.is_stock

    def stages(self, features: Features) -> Iterator[np.ndarray]:
        matrix = validate_data(
            self.estimator,
            features,
            reset=False,
            dtype=np.float32,
            accept_sparse="csr",
            ensure_all_finite="allow-nan",
        )
        total = np.zeros((matrix.shape[0], len(self.estimator.classes_)))
        for count, tree in enumerate(self.estimator.estimators_, 1):
            total += tree.predict_proba(matrix, check_input=False)
            yield total / count


class AdaBoost(Ensemble):
    types = ("sklearn.AdaBoostClassifier",)

    @property
    def score_kind(self) -> ScoreKind:
        # Its predict_proba is a soft-max of its votes that stays near the uniform distribution.
        return "discriminant" if self.is_stock else super().score_kind


class Boosting(Ensemble):
    types = ("sklearn.HistGradientBoostingClassifier", "sklearn.HistGradientBoostingRegressor")
    size = "max_iter"

    @property
    def uses_threads(self) -> bool:
        return self.is_stock

    def fit(self, training: TrainingSet, variants: Sequence[Variant]) -> None:
        with _openmp_threads(training.features.shape[0]):
            super().fit(training, variants)

    def outputs_each(self, features: Features, variants: Sequence[Variant]) -> list[np.ndarray]:
        with _openmp_threads(features.shape[0]):
            if len(variants) == 1:  # the last stage is its prediction to the bit, and that is quicker
                return Adapter.outputs_each(self, features, variants)
            return super().outputs_each(features, variants)


def _openmp_threads(rows: int) -> AbstractContextManager[object]:
    """They pay only on much data."""
    return threadpool_limits(effective_n_jobs(None), "openmp") if rows >= _THREADED_ROWS else nullcontext()


ADAPTERS = [Forest, AdaBoost, Boosting]
