"""Chooses among candidates by how they did on inner splits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from prexp.core.errors import UsageError
from prexp.core.prediction import Prediction
from prexp.decisions import AnyRule
from prexp.fitting.recipe import Recipe
from prexp.fitting.task import Task
from prexp.learners.adapters import adapter_of
from prexp.metrics import Metric
from prexp.splitters import Splitter


@dataclass(frozen=True, eq=False)
class Selection:
    """The best of some recipes, by a metric on inner splits."""

    candidates: tuple[Recipe, ...]
    settings: tuple[dict[str, Any], ...]  # each candidate's values of the grid's keys
    rules: tuple[AnyRule | None, ...]  # each candidate's own
    positive: int | None
    by_group: bool  # metric.unit=group
    splitter: Splitter
    metric: Metric
    prefers_simple: bool  # selection.choose=one_se
    key: str

    @property
    def by_content(self) -> bool:
        return self.candidates[0].by_content

    @property
    def mixes_kinds(self) -> bool:
        """Then a split's scores are no more than discriminants, whichever candidate gave them."""
        return len({"posterior" if one.calibration else one.expected_kind for one in self.candidates}) > 1

    def choose(self, task: Task, predictions: Sequence[Prediction]) -> dict[str, Any]:
        """The position of the candidate chosen, and each one's metric. Of equal ones, the first wins."""
        measures = [
            self.metric(task.assess(prediction, rule, self.positive, self.by_group))
            for prediction, rule in zip(predictions, self.rules, strict=True)
        ]
        values = np.array([measure.value for measure in measures])
        if np.isnan(values).all():
            raise UsageError(
                f"selection.metric={self.metric.name} is undefined for every candidate. "
                "Choose another metric."
            )
        losses = -values if self.metric.greater_is_better else values
        choice = int(np.nanargmin(losses.round(12)))
        if self.prefers_simple:
            error = (measures[choice].spread or 0) / np.sqrt(len(predictions[choice].sizes))
            near = np.flatnonzero(losses <= losses[choice] + error + 1e-12)
            choice = min(near.tolist(), key=self._complexity)
        return {"choice": choice, "validation": values.tolist()}

    def choices(self, prediction: Prediction) -> list[dict[str, Any]]:
        return [self.settings[facts["choice"]] for facts in prediction.facts]

    def _complexity(self, place: int) -> list[float]:
        """Numbers by what they mean; anything else is simpler the earlier the grid lists it."""
        own, order = self.settings[place], []
        for key in dict.fromkeys(key for setting in self.settings for key in setting):
            values = [setting[key] for setting in self.settings if key in setting]
            if key not in own:
                order.append(0.0)
            elif not all(isinstance(value, int | float) for value in values):
                order.append(values.index(own[key]))
            elif _is_simpler_when_larger(self.candidates[place], key):
                order.append(-own[key])
            else:
                order.append(own[key])
        return order


def _is_simpler_when_larger(recipe: Recipe, key: str) -> bool:
    """As the estimator that has the parameter says, which may be a part of the learner."""
    group, _, path = key.partition(".")
    if group in ("preprocess", "decision", "calibration"):
        return False
    owner_path, _, name = path.replace(".", "__").rpartition("__")
    learner = recipe.learner.prototype
    owner = learner.get_params().get(owner_path) if owner_path else learner
    return name in adapter_of(owner).simpler_when_larger


AnyRecipe = Recipe | Selection
