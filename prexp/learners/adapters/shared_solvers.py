"""scikit-learn's estimators that have a stand-in, and the stand-ins themselves."""

from collections.abc import Sequence
from itertools import combinations
from numbers import Real
from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from prexp.core.prediction import ScoreKind
from prexp.learners.adapters import adapter_of
from prexp.learners.adapters.scikit import Scikit
from prexp.learners.capabilities import Adapter, Features, TrainingSet
from prexp.learners.estimator import Variant
from prexp.learners.stand_ins.kernels import KernelMachines
from prexp.learners.stand_ins.least_squares import Lassos, Ridges
from prexp.learners.stand_ins.stand_in import StandIn


class Replaceable(Scikit):
    """Its stand-in is used wherever it has shared parameters."""

    types: ClassVar[tuple[str, ...]] = ()
    stand_in_type: ClassVar[type[StandIn]]

    @property
    def uses_threads(self) -> bool:
        return bool(self.shared_params)

    def stand_in(self) -> BaseEstimator:
        return self.stand_in_type(self.estimator) if self.shared_params else self.estimator


class KernelMachine(Replaceable):
    types: ClassVar[tuple[str, ...]] = ("sklearn.SVR", "sklearn.NuSVR", "prexp.SVR")
    stand_in_type = KernelMachines

    @property
    def shared_params(self) -> tuple[str, ...]:
        is_usual = self.estimator.kernel in ("rbf", "linear", "poly", "sigmoid")
        if not self.is_stock or not is_usual or self.score_kind == "posterior":
            return ()
        params = self.estimator.get_params()
        return tuple(name for name in ("C", "nu", "epsilon", "gamma", "degree", "coef0") if name in params)


class SupportVectors(KernelMachine):
    types = ("sklearn.SVC", "sklearn.NuSVC")

    @property
    def is_linear(self) -> bool:
        return self.is_stock and self.estimator.kernel == "linear"

    def per_class(self, output: np.ndarray) -> np.ndarray:
        """From a column for each pair: a class's wins, and its margins as a fraction that breaks ties."""
        in_pairs = self.score_kind == "discriminant" and self.estimator.decision_function_shape == "ovo"
        if not in_pairs or output.ndim == 1:
            return output
        classes = len(self.estimator.classes_)
        wins, margins = np.zeros((2, len(output), classes))
        for margin, (first, second) in zip(output.T, combinations(range(classes), 2), strict=True):
            wins[:, first] += margin >= 0
            wins[:, second] += margin < 0
            margins[:, first] += margin
            margins[:, second] -= margin
        return wins + margins / (3 * (np.abs(margins) + 1))

    def decisions(self, features: Features, variant: Variant, output: np.ndarray) -> np.ndarray | None:
        """Its `predict` counts only the wins. Reading them off the scores saves time."""
        if not self.is_stock or self.score_kind != "discriminant":
            return super().decisions(features, variant, output)
        if output.ndim == 1 or self.estimator.break_ties:
            return None
        return output.round().argmax(axis=1)


class Ridge(Replaceable):
    types = ("sklearn.Ridge",)
    stand_in_type = Ridges

    @property
    def shared_params(self) -> tuple[str, ...]:
        ridge = self.estimator
        is_usual = (
            ridge.solver in ("auto", "cholesky") and not ridge.positive and isinstance(ridge.alpha, Real)
        )
        return ("alpha",) if self.is_stock and is_usual else ()


class Lasso(Replaceable):
    types = ("sklearn.Lasso", "sklearn.ElasticNet")
    stand_in_type = Lassos

    @property
    def shared_params(self) -> tuple[str, ...]:
        return ("alpha",) if self.is_stock and isinstance(self.estimator.precompute, bool) else ()


class StandsIn(Adapter):
    types = ("prexp.StandIn",)

    @property
    def score_kind(self) -> ScoreKind:
        return adapter_of(self.estimator.estimator).score_kind

    def fit(self, training: TrainingSet, variants: Sequence[Variant]) -> None:
        self.estimator.fit_each(training, variants)

    def outputs_each(self, features: Features, variants: Sequence[Variant]) -> list[np.ndarray]:
        return self.estimator.outputs_each(features, variants)

    def decisions(self, features: Features, variant: Variant, output: np.ndarray) -> np.ndarray | None:
        return adapter_of(self.estimator.estimator).decisions(features, variant, output)


ADAPTERS = [KernelMachine, SupportVectors, Ridge, Lasso, StandsIn]
