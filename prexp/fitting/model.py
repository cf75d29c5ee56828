"""Fits recipes on a training part: one fit for all those that differ only in shared parameters."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cache, partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import get_tags

from prexp.core.matrices import is_sparse
from prexp.core.prediction import Prediction, ScoreKind
from prexp.core.randomness import seeded
from prexp.core.split import Split
from prexp.fitting.calibration import Calibrator
from prexp.fitting.fits import Fit
from prexp.fitting.preprocessing import Preprocessor, Stage
from prexp.fitting.recipe import Recipe
from prexp.fitting.subset import Subset
from prexp.fitting.task import Task
from prexp.learners.adapters import adapter_of
from prexp.learners.capabilities import Features, TrainingSet
from prexp.learners.estimator import Variant


@dataclass(frozen=True)
class Model:
    """Preprocessing, a learner and any calibration, all fitted on one training part."""

    stage: Stage
    fit: Fit
    variant: int
    kind: ScoreKind
    baseline: np.ndarray
    seed: int
    calibrator: Calibrator | None = None
    facts: dict[str, Any] = field(default_factory=dict)

    def predict(self, subset: Subset) -> Prediction:
        features = self.stage.features(subset)
        # Kept under the fit's list of variants, so that the subset does not keep the fit itself alive.
        each = subset.once(
            self.fit.variants, lambda: seeded(self.seed, lambda: self.fit.scores_each(features))
        )
        scores, per_row = each[self.variant].values, each[self.variant].per_row
        facts = self.fit.facts(features, scores)
        sizes, baselines = np.array([len(scores)]), self.baseline[None]
        raw = Prediction(subset.rows, sizes, scores, self.kind, baselines, (facts,), **per_row)
        return Correction(self.kind, self.calibrator, self.facts).of(raw)


class Correction(NamedTuple):
    """What inner splits add to a fit."""

    kind: ScoreKind
    calibrator: Calibrator | None
    facts: dict[str, Any]

    def of(self, raw: Prediction) -> Prediction:
        """`raw` is of one split."""
        overrules = self.calibrator and self.calibrator.overrules_predict
        return replace(
            raw,
            scores=self.calibrator.posteriors(raw.scores) if self.calibrator else raw.scores,
            kind=self.kind,
            facts=(raw.facts[0] | self.facts,),
            own_decisions=None if overrules else raw.own_decisions,
            training=raw.training and self.of(raw.training),
            probe=raw.probe and self.of(raw.probe),
            shuffled=tuple(map(self.of, raw.shuffled)),
        )


def families(recipes: Sequence[Recipe]) -> list[list[Recipe]]:
    """Those that one fit serves."""
    found: dict[str, list[Recipe]] = {}
    for recipe in recipes:
        found.setdefault(recipe.fit_key, []).append(recipe)
    return list(found.values())


class Fitter:
    """For one training part, whose preprocessing its fits share."""

    def __init__(self, task: Task, split: Split) -> None:
        self._task, self._split = task, split
        self._baseline = task.baseline(split.train)
        self._preprocessor = cache(partial(Preprocessor, task, split))

    def models(self, family: Sequence[Recipe]) -> list[Model]:
        """One for each recipe, before any calibration."""
        task, split, first = self._task, self._split, family[0]
        variants = list({recipe.learner.key: recipe.variant for recipe in family}.values())
        stage, training = self._preprocessor(first.reorders).fit(first)
        if first.supervision.method != "supervised" and len(split.unlabelled):
            unlabelled = task.subset(task.ordered(split.unlabelled, first.reorders))
            training = _with_unlabelled(training, stage.features(unlabelled))
        fit = _fitted(task, first, variants, training, split.seed)
        facts = _capacity(task, first, training)
        return [
            Model(stage, fit, variants.index(one.variant), fit.kind, self._baseline, split.seed, facts=facts)
            for one in family
        ]


def _fitted(task: Task, recipe: Recipe, variants: list[Variant], training: TrainingSet, seed: int) -> Fit:
    def fit() -> Fit:
        estimator = recipe.learner.fresh(seed)
        if recipe.supervision.method != "supervised":
            from prexp.learners.semi_supervised import semi_supervised

            estimator = semi_supervised(recipe.supervision, estimator, training.features.shape[0])
        elif recipe.takes_stand_in:
            estimator = adapter_of(estimator).stand_in()
        fitted = task.fit_type(estimator, variants, task.dataset.classes)
        # A copy, since other jobs go on using the targets.
        fitted.fit(replace(training, targets=copy(training.targets)))
        return fitted

    if "torch" in recipe.network_libraries:
        import_module("torch")  # before the fit, which `seeded` would otherwise make twice
    return seeded(seed, fit)


def _with_unlabelled(training: TrainingSet, more: Features) -> TrainingSet:
    targets = np.append(np.asarray(training.targets), np.full(more.shape[0], -1))
    if hasattr(more, "iloc"):
        import pandas as pd

        return TrainingSet(pd.concat([training.features, more], ignore_index=True), targets)
    if is_sparse(more):
        return TrainingSet(sparse.vstack([training.features, more], "csr"), targets)
    return TrainingSet(np.vstack([np.asarray(training.features), np.asarray(more)]), targets)


def _capacity(task: Task, recipe: Recipe, training: TrainingSet) -> dict[str, int]:
    """The VC dimension, where it is known: for a hyperplane between two classes."""
    if (
        len(task.dataset.classes) != 2
        or not recipe.adapter.is_linear
        or recipe.supervision.method != "supervised"
    ):
        return {}
    # A step that looks at the target makes the family of rules larger than its features suggest.
    steps = [step.prototype for step in recipe.steps]
    if not recipe.has_only_prexps_steps or any(get_tags(step).target_tags.required for step in steps):
        return {}
    return {"vc_dimension": training.features.shape[-1] + 1}
