"""Fits the stages that turn inputs into features, each once for all the recipes that begin with it."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from sklearn.base import BaseEstimator

from prexp.core.component import Component
from prexp.core.dataset import Inputs
from prexp.core.digests import digest
from prexp.core.magnitudes import check_magnitudes
from prexp.core.matrices import dense, is_sparse
from prexp.core.randomness import seeded
from prexp.core.split import Split
from prexp.features.descriptors import Descriptor
from prexp.features.encoder import Encoder
from prexp.fitting.recipe import Recipe
from prexp.fitting.subset import Subset, descriptor_of
from prexp.fitting.task import Task
from prexp.learners.adapters import adapter_of
from prexp.learners.capabilities import Features, TrainingSet

T = TypeVar("T")


class Stage:
    """Fitted preprocessing, up to some point."""

    def features(self, subset: Subset) -> Features:
        return subset.once(self, lambda: self.apply(subset))

    def apply(self, subset: Subset) -> Features:
        raise NotImplementedError


class Whole(Stage):
    """Hands on strings, sequences or graphs."""

    def apply(self, subset: Subset) -> Features:
        return subset.members()


class Raw(Stage):
    """Hands on the table as read."""

    def apply(self, subset: Subset) -> Features:
        frame = subset.whole.inputs.frame
        assert frame is not None
        return frame.iloc[subset.rows].reset_index(drop=True)


@dataclass(eq=False)
class Encoded(Stage):
    descriptor: Descriptor | None
    encoder: Encoder
    keeps_gaps: bool  # for a step that imputes

    def apply(self, subset: Subset) -> Features:
        return self.of_inputs(subset.inputs(self.descriptor))

    def of_inputs(self, inputs: Inputs) -> Features:
        features = self.encoder.transform(inputs)
        if self.keeps_gaps:
            gaps, features = np.isnan(dense(inputs.numbers)), dense(features, "A step that imputes")
            features[:, : gaps.shape[1]][gaps] = np.nan
        return _shareable(features)


@dataclass(eq=False)
class Transformed(Stage):
    previous: Stage
    step: BaseEstimator
    seed: int

    def apply(self, subset: Subset) -> Features:
        return self.of_features(self.previous.features(subset))

    def of_features(self, features: Features) -> Features:
        return _shareable(
            seeded(self.seed, lambda: self.step.transform(adapter_of(self.step).accepted(features)))
        )


class Preprocessor:
    """For one training part, in one order of its rows."""

    def __init__(self, task: Task, split: Split, by_content: bool) -> None:
        dataset, rows = task.dataset, task.ordered(split.train, by_content)
        self._memo, self._seed, self._subset = task.memo, split.seed, task.subset(rows)
        self._key = digest(dataset.digest, task.name, rows)
        self._targets = dataset.targets[rows] if task.supervised else None
        self._groups = None if dataset.groups is None else dataset.groups[rows]
        self._weights = task.weights_of(rows)
        self._fitted: dict[str, Any] = {}

    def fit(self, recipe: Recipe) -> tuple[Stage, TrainingSet]:
        """The last stage, and what it makes of the training rows."""
        if recipe.takes not in ("vectors", "table"):
            return self._as_it_is(Whole())
        key = self._key + recipe.encoding_key
        stage, training = self._once(key, lambda: self._encode(recipe))
        for step in recipe.steps:
            _check_scale(recipe, step, training)
            stage, training = self._fit_step(f"{key}{self._seed}", step, stage, training)
            key += step.key
        _check_scale(recipe, recipe.learner, training)
        return stage, training

    def _once(self, key: str, fit: Callable[[], T]) -> T:
        # Held here too, since what is too large for the memo is still shared within the split.
        if key not in self._fitted:
            self._fitted[key] = self._memo.get(key, fit)
        return self._fitted[key]

    def _as_it_is(self, stage: Stage) -> tuple[Stage, TrainingSet]:
        return stage, TrainingSet(stage.apply(self._subset), self._targets, self._groups, self._weights)

    def _encode(self, recipe: Recipe) -> tuple[Stage, TrainingSet]:
        if recipe.takes == "table":
            return self._as_it_is(Raw())
        descriptor = descriptor_of(recipe.encoding)
        inputs = self._subset.inputs(descriptor, self._memo.disk)
        stage = Encoded(descriptor, Encoder(recipe.encoding, inputs), recipe.keeps_gaps)
        return stage, TrainingSet(stage.of_inputs(inputs), self._targets, self._groups, self._weights)

    def _fit_step(
        self, key: str, step: Component, previous: Stage, training: TrainingSet
    ) -> tuple[Stage, TrainingSet]:
        adapter = adapter_of(step.prototype)

        def called(method: str) -> tuple[BaseEstimator, Any]:
            """A new copy of the step, and what that method of it gives."""

            def call() -> tuple[BaseEstimator, Any]:
                fresh, targets = step.fresh(self._seed), copy(training.targets)
                return fresh, getattr(fresh, method)(adapter.accepted(training.features), targets)

            return seeded(self._seed, call)

        def fit() -> tuple[Stage, TrainingSet]:
            if adapter.is_sampler:  # it leaves no stage, and so never sees a row that is to be predicted
                features, targets = called("fit_resample")[1]
                return previous, TrainingSet(_shareable(features), np.asarray(targets))
            if not adapter.shared_params and hasattr(step.prototype, "fit_transform"):
                fitted, features = called("fit_transform")
                return Transformed(previous, fitted, self._seed), replace(
                    training, features=_shareable(features)
                )
            fitted = self._once(f"{key}{step.key_without(adapter.shared_params)}*", lambda: called("fit")[0])
            if own := {name: getattr(step.prototype, name) for name in adapter.shared_params}:
                fitted = copy(fitted).set_params(**own)
            stage = Transformed(previous, fitted, self._seed)
            return stage, replace(training, features=stage.of_features(training.features))

        return self._once(key + step.key, fit)


def _check_scale(recipe: Recipe, part: Component, training: TrainingSet) -> None:
    features = training.features
    if recipe.takes != "vectors" or recipe.encoding.scale != "none":
        return
    if (isinstance(features, np.ndarray) or is_sparse(features)) and features.dtype.kind == "f":
        check_magnitudes(part.prototype, features)


def _shareable(features: Any) -> Features:
    if is_sparse(features):
        return features.tocsr()
    if hasattr(features, "iloc"):
        return features
    matrix = np.asarray(features)
    matrix.flags.writeable = False
    return matrix
