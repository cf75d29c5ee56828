"""Fits the stages that turn inputs into features, each once for all the recipes that begin with it."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from prexp.core import schema
from prexp.core.component import Component
from prexp.core.digests import digest
from prexp.core.matrices import as_accepted_by
from prexp.core.split import Split
from prexp.features.encoder import Encoder
from prexp.fitting.recipe import Recipe
from prexp.fitting.work import Query, Work
from prexp.learners.capabilities import shared_params, takes


class Stage:
    """As it stands, it hands on strings, sequences or graphs whole."""

    def features(self, query: Query) -> Any:
        return query.once(self, lambda: self._apply(query))

    def _apply(self, query: Query) -> Any:
        return query.members()


@dataclass(eq=False)
class Encoded(Stage):
    hog: schema.Hog | None
    encoder: Encoder

    def _apply(self, query: Query) -> Any:
        return _shareable(self.encoder.transform(query.inputs(self.hog)))


@dataclass(eq=False)
class Transformed(Stage):
    previous: Stage
    step: Any

    def _apply(self, query: Query) -> Any:
        return _shareable(self.step.transform(as_accepted_by(self.step, self.previous.features(query))))


class Preprocessor:
    """For one split."""

    def __init__(self, work: Work, split: Split) -> None:
        self._work, self._seed, self._training = work, split.seed, work.query(split.train)
        self._key = digest(work.dataset.digest, work.task.name, self._training.rows)
        self.targets = work.dataset.targets[self._training.rows] if work.task.supervised else None
        self._fitted: dict[str, Any] = {}

    def fit(self, recipe: Recipe) -> tuple[Stage, Any]:
        """The last stage, and the features of the training rows."""
        if takes(recipe.learner.prototype) != "vectors":
            return Stage(), self._training.members()
        key = self._key + recipe.encoding_key
        stage, features = self._once(key, lambda: self._encode(recipe.encoding))
        for step in recipe.steps:
            stage, features = self._transform(f"{key}{self._seed}", step, stage, features)
            key += step.key
        return stage, features

    def _once(self, key: str, fit: Callable[[], Any]) -> Any:
        # Held here too, since what is too large for the memo is still shared within the split.
        if key not in self._fitted:
            self._fitted[key] = self._work.memo.get(key, fit)
        return self._fitted[key]

    def _encode(self, encoding: schema.Encoding) -> tuple[Stage, Any]:
        inputs = self._training.inputs(encoding.hog)
        encoder = Encoder(encoding, inputs)
        return Encoded(encoding.hog, encoder), _shareable(encoder.transform(inputs))

    def _transform(self, key: str, step: Component, previous: Stage, features: Any) -> tuple[Stage, Any]:
        shared = shared_params(step.prototype)

        def fit() -> tuple[Stage, Any]:
            given = as_accepted_by(step.prototype, features)
            if not shared:
                fitted = step.fresh(self._seed)
                return Transformed(previous, fitted), _shareable(fitted.fit_transform(given, self.targets))
            common = self._once(
                key + step.key_without(shared) + "*", lambda: step.fresh(self._seed).fit(given, self.targets)
            )
            fitted = copy(common).set_params(**{name: getattr(step.prototype, name) for name in shared})
            return Transformed(previous, fitted), _shareable(fitted.transform(given))

        return self._once(key + step.key, fit)


def _shareable(features: Any) -> Any:
    if sparse.issparse(features):
        return features.tocsr()
    features = np.asarray(features)
    features.flags.writeable = False
    return features
