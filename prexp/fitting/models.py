"""Fits recipes on a training part: one fit for all those that differ only in shared parameters."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from prexp.core.prediction import Prediction, ScoreKind
from prexp.core.split import Split
from prexp.fitting.calibration import Calibrator
from prexp.fitting.preprocessing import Preprocessor, Stage
from prexp.fitting.recipe import Recipe
from prexp.fitting.work import Query, Work
from prexp.learners.heads import Head


@dataclass(frozen=True)
class Model:
    stage: Stage
    head: Head
    variant: int
    kind: ScoreKind
    baseline: np.ndarray
    calibrator: Calibrator | None = None
    facts: dict[str, Any] = field(default_factory=dict)

    def predict(self, query: Query) -> Prediction:
        features = self.stage.features(query)
        scores = query.once(self.head, lambda: self.head.scores_each(features))[self.variant]
        facts = self.facts | self.head.facts(features, scores)
        if self.calibrator:
            scores = self.calibrator.posteriors(scores)
        return Prediction(
            query.rows, np.array([len(scores)]), scores, self.kind, self.baseline[None], (facts,)
        )


def fit_learners(work: Work, split: Split, recipes: Sequence[Recipe]) -> list[Model]:
    """The models of the recipes, before any calibration."""
    preprocessor = Preprocessor(work, split)
    baseline = work.task.baseline(work.dataset, preprocessor.targets)
    families: dict[str, list[Recipe]] = {}
    for recipe in recipes:
        families.setdefault(recipe.fit_key, []).append(recipe)
    models = {}
    for family in families.values():
        first = family[0]
        variants = list({tuple(recipe.variant.values()): recipe.variant for recipe in family}.values())
        (stage, features), targets = preprocessor.fit(first), preprocessor.targets
        estimator = first.learner.fresh(split.seed)
        if first.supervision.method != "supervised":
            from prexp.learners.semi_supervised import semi_supervised

            if len(split.unlabelled):
                features = _stacked(features, stage.features(work.query(split.unlabelled)))
                targets = np.append(work.dataset.targets[split.train], np.full(len(split.unlabelled), -1))
            estimator = semi_supervised(first.supervision, estimator, features.shape[0])
        head = work.task.head(estimator, variants, work.dataset.classes)
        head.fit(features, targets)
        for recipe in family:
            models[recipe] = Model(stage, head, variants.index(recipe.variant), recipe.raw_kind, baseline)
    return [models[recipe] for recipe in recipes]


def _stacked(upper: Any, lower: Any) -> Any:
    return sparse.vstack([upper, lower], "csr") if sparse.issparse(upper) else np.vstack([upper, lower])
