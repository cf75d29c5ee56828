"""What an estimator, step or sampler takes, gives and can share. docs/extending.md lists the declarations."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, TypeAlias, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils.validation import has_fit_parameter

from prexp.core.dataset import Inputs
from prexp.core.matrices import Matrix, as_accepted_by, is_sparse
from prexp.core.prediction import ScoreKind
from prexp.distances.structural import Members
from prexp.learners.estimator import Variant

if TYPE_CHECKING:
    from pandas import DataFrame

T = TypeVar("T")
Features: TypeAlias = "Matrix | DataFrame | Members"
_OWN_PACKAGE = __name__.partition(".")[0]
_METHODS = {"fit", "predict", "predict_proba", "decision_function", "transform"}


@dataclass(frozen=True)
class TrainingSet:
    """All that a step or a learner is fitted on. A step changes the features, and a sampler the rows."""

    features: Features
    targets: np.ndarray | None
    groups: np.ndarray | None = None
    weights: np.ndarray | None = None  # their mean is 1


def package_of(owner: type) -> str:
    return owner.__module__.partition(".")[0]


def is_prexps(owner: type) -> bool:
    return package_of(owner) == _OWN_PACKAGE


class Adapter:
    """As it stands, it takes an estimator at its word. A subclass speaks for a library's class."""

    # The classes that it is for, each as `package.Name`. It also serves those derived from them.
    types: ClassVar[tuple[str, ...]] = ()

    def __init__(self, estimator: BaseEstimator) -> None:
        self.estimator = estimator

    @property
    def name(self) -> str:
        return type(self.estimator).__name__

    @property
    def is_stock(self) -> bool:
        """False for a user's subclass, which may have changed anything."""
        return f"{package_of(type(self.estimator))}.{self.name}" in self.types

    def declared(self, name: str, default: T) -> T:
        """Only a class declares: a parameter that happens to have the name means nothing."""
        return getattr(self.estimator, name) if hasattr(type(self.estimator), name) else default

    @property
    def takes(self) -> str:
        """ "vectors", or what it takes whole: a "table", "string", "sequence" or "graph"."""
        return self.declared("takes", "vectors")

    @property
    def score_kind(self) -> ScoreKind:
        if hasattr(self.estimator, "predict_proba"):
            return "posterior"
        return "discriminant" if hasattr(self.estimator, "decision_function") else "hard"

    @property
    def shared_params(self) -> tuple[str, ...]:
        """One fit serves every value of these."""
        marker = "shared_params" if hasattr(self.estimator, "transform") else "scores_each"
        return tuple(self.declared("shared_params", ())) if self.stands_by(marker) else ()

    def stands_by(self, marker: str) -> bool:
        """Whether its class has that attribute, and no subclass has overridden a method behind its back."""
        for owner in type(self.estimator).__mro__:
            if marker in vars(owner):
                return True
            if not is_prexps(owner) and _METHODS & vars(owner).keys():
                return False
        return False

    @property
    def simpler_when_larger(self) -> tuple[str, ...]:
        return self.declared("simpler_when_larger", ())

    @property
    def is_linear(self) -> bool:
        """Whether it divides two classes by a hyperplane."""
        return self.declared("is_linear", False)

    @property
    def predicts_the_highest_score(self) -> bool:
        """Known for certain, so that its `predict` need not be called."""
        return False

    @property
    def keeps_file_order(self) -> bool:
        """Whether to hand it rows as the file has them, since their order cannot matter or is meant to."""
        return False

    @property
    def uses_threads(self) -> bool:
        """Whether joblib's threads speed it up and leave its result as it is."""
        return False

    @property
    def shares_distances(self) -> bool:
        """Whether its fits on all the splits draw on one table of distances."""
        return False

    @property
    def is_sampler(self) -> bool:
        return hasattr(self.estimator, "fit_resample")

    @property
    def parts(self) -> list[BaseEstimator]:
        """Of a pipeline: its steps."""
        return []

    @property
    def fills_gaps(self) -> bool:
        """Of a step: it is there to impute, so prexp must not do that first."""
        return self.declared("fills_gaps", False)

    def has_true_posteriors(self, rows: int, columns: int) -> bool:
        """Whether costs can trust them uncalibrated, after a fit on data of this size."""
        return self.declared("trusted_posteriors", False)

    def fewest_rows(self) -> dict[str, int]:
        """The parameters whose values are the least number of training rows that it needs."""
        return {}

    def check_inputs(self, inputs: Inputs) -> None:
        """Before any fit: raises a UsageError if it cannot work on these."""

    def bytes_needed(self, rows: int, columns: int, classes: int) -> int:
        """The memory that a fit plainly needs besides its features."""
        return 0

    def columns_out(self, columns: int) -> int | None:
        """Of a step: how many columns it gives, where that is known beforehand."""
        return self.estimator.columns_out(columns) if self.stands_by("columns_out") else None

    def accepted(self, features: Features) -> Features:
        """The features in a form that it takes, and that it cannot spoil for the jobs that share them."""
        if isinstance(features, Members):
            return features
        if is_sparse(features) and not hasattr(self.estimator, "__sklearn_tags__"):
            return features.copy()
        if isinstance(features, np.ndarray) or is_sparse(features):
            return as_accepted_by(self.estimator, features)
        return features.copy()

    @property
    def weight_keyword(self) -> str | None:
        """The argument of its `fit` for the rows' weights, if it has one."""
        return "sample_weight" if has_fit_parameter(self.estimator, "sample_weight") else None

    def stand_in(self) -> BaseEstimator:
        """What is fitted in its place, to give its results for several variants from common work."""
        return self.estimator

    def fit(self, training: TrainingSet, variants: Sequence[Variant]) -> None:
        """So that the one fit serves all the variants."""
        keywords = {}
        if training.groups is not None and has_fit_parameter(self.estimator, "groups"):
            keywords["groups"] = training.groups
        if training.weights is not None:
            assert self.weight_keyword, "checked before any fit"
            keywords[self.weight_keyword] = training.weights.copy()
        self.estimator.fit(self.accepted(training.features), training.targets, **keywords)

    @property
    def scoring_method(self) -> str:
        kind = self.score_kind if is_classifier(self.estimator) else "hard"
        return {"posterior": "predict_proba", "discriminant": "decision_function"}.get(kind, "predict")

    def outputs_each(self, features: Features, variants: Sequence[Variant]) -> list[np.ndarray]:
        """For each variant: posteriors or discriminants where it has them, else its predictions."""
        if self.stands_by("scores_each"):
            return self.estimator.scores_each(self.accepted(features), variants)
        return [self.per_class(getattr(self.estimator, self.scoring_method)(self.accepted(features)))]

    def per_class(self, output: np.ndarray) -> np.ndarray:
        """Its output with a column for each class, where it has them in another form."""
        return output

    def decisions(self, features: Features, variant: Variant, output: np.ndarray) -> np.ndarray | None:
        """What a classifier's `predict` gives. None where that is the highest of its scores."""
        if self.predicts_the_highest_score or self.score_kind == "hard":
            return None
        estimator = copy(self.estimator).set_params(**variant) if variant else self.estimator
        return np.asarray(estimator.predict(self.accepted(features))).ravel()
