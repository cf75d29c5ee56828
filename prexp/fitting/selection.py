"""Chooses among candidates by how they did on inner splits."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from prexp.core.errors import UsageError, reason
from prexp.core.prediction import Prediction
from prexp.core.secrets import redacted
from prexp.core.split import Split
from prexp.decisions import AnyRule
from prexp.fitting.effort import Effort, Work, effort_of
from prexp.fitting.recipe import Recipe
from prexp.fitting.search import Grid, Setting, Trial, Tuning
from prexp.fitting.task import Task
from prexp.learners.adapters import adapter_of
from prexp.metrics import Metric
from prexp.splitters import Splitter


@dataclass(frozen=True, eq=False)
class Selection:
    """The best of some recipes, by a metric on inner splits."""

    candidates: tuple[Recipe, ...]
    settings: tuple[Setting, ...]  # each candidate's values of the grid's keys
    rules: tuple[AnyRule | None, ...]  # each candidate's own
    positive: int | None
    by_group: bool  # metric.unit=group
    splitter: Splitter
    metric: Metric
    prefers_simple: bool  # selection.choose=one_se
    key: str
    tuning: Tuning | None = None  # a search around the candidates; None: each is tried as it is

    @property
    def by_content(self) -> bool:
        return self.candidates[0].by_content

    @property
    def mixes_kinds(self) -> bool:
        """Then a split's scores are no more than discriminants, whichever candidate gave them."""
        return len({"posterior" if one.calibration else one.expected_kind for one in self.candidates}) > 1

    def choices(self, prediction: Prediction) -> list[Setting]:
        return [chosen_setting(facts) for facts in prediction.facts]


def chosen_setting(facts: Mapping[str, Any]) -> Setting:
    """`facts` are those of one split."""
    return facts["settings"][facts["trial"]]


class Choice(NamedTuple):
    recipe: Recipe
    facts: dict[str, Any]
    effort: Effort


class _Tried(NamedTuple):
    trial: Trial
    share: float  # of the inner training rows
    value: float
    error: float  # the standard error of the value
    failure: str | None = None


class Chooser:
    """A selection under way in one training part. While it has a `round`, it waits to be told of that."""

    def __init__(self, selection: Selection, task: Task, split: Split) -> None:
        self.selection, self.by_content, self._task = selection, selection.by_content, task
        places = range(len(selection.candidates))
        starts = list(map(Trial, places, selection.settings, selection.candidates))
        tuning = selection.tuning
        self._search = tuning.search(starts, split, len(task.dataset.classes)) if tuning else Grid(starts)
        self._tried: list[_Tried] = []
        self._effort: dict[str, Work] = {}
        self.round = self._search.ask()

    @property
    def recipes(self) -> list[Recipe]:
        return [trial.recipe for trial in self.round.trials] if self.round else []

    @property
    def splitter(self) -> Splitter:
        assert self.round
        whole = self.selection.splitter
        return whole.model_copy(update={"train_share": whole.train_share * self.round.share})

    def tell(self, inner: Mapping[str, Prediction | Exception]) -> None:
        """A search goes on past trials that fail, as a range may reach beyond what the data allows."""
        assert self.round
        results = [inner[recipe.key] for recipe in self.recipes]
        errors = [one for one in results if isinstance(one, Exception)]
        if errors and (not self.selection.tuning or (len(errors) == len(results) and not self._tried)):
            raise errors[0]
        tried = [
            self._measured(trial, self.round.share, result)
            for trial, result in zip(self.round.trials, results, strict=True)
        ]
        self._tried += tried
        self._effort |= effort_of(one for one in results if isinstance(one, Prediction))
        self._search.tell(self._losses(tried))
        self.round = self._search.ask()

    def choice(self) -> Choice:
        """Among the trials that had all the rows. Of equal ones, the first wins."""
        tried = self._tried
        losses = np.where([one.share == 1 for one in tried], self._losses(tried), np.nan)
        if np.isnan(losses).all():
            raise UsageError(
                f"selection.metric={self.selection.metric.name} is undefined for every candidate. "
                "Choose another metric."
            )
        best = int(np.nanargmin(losses))
        if self.selection.prefers_simple:
            near = np.flatnonzero(losses <= losses[best] + tried[best].error + 1e-12)
            best = min(near.tolist(), key=lambda number: self._complexity(tried[number].trial))
        facts = {
            "choice": tried[best].trial.place,
            "trial": best,
            "settings": [one.trial.setting for one in tried],
            "validation": [one.value for one in tried],
            "shares": [one.share for one in tried],
            "failures": [one.failure for one in tried],
        }
        return Choice(tried[best].trial.recipe, facts, self._effort)

    def _measured(self, trial: Trial, share: float, result: Prediction | Exception) -> _Tried:
        if isinstance(result, Exception):
            return _Tried(trial, share, math.nan, 0, redacted(reason(result)))
        selection = self.selection
        rule = selection.rules[trial.place]
        measure = selection.metric(self._task.assess(result, rule, selection.positive, selection.by_group))
        error = (measure.spread or 0) / math.sqrt(len(result.sizes))
        return _Tried(trial, share, float(measure.value), error)

    def _losses(self, tried: Sequence[_Tried]) -> np.ndarray:
        values = np.array([one.value for one in tried])
        return (-values if self.selection.metric.greater_is_better else values).round(12)

    def _complexity(self, trial: Trial) -> list[float]:
        """Numbers by what they mean; anything else is simpler the earlier it was tried."""
        settings, own, order = [one.trial.setting for one in self._tried], trial.setting, []
        for key in dict.fromkeys(key for setting in settings for key in setting):
            values = [setting[key] for setting in settings if key in setting]
            # Among a search's numbers may be a default that is none, such as gamma=scale.
            compared = [own.get(key)] if self.selection.tuning else values
            if key not in own:
                order.append(0.0)
            elif not all(isinstance(value, int | float) for value in compared):
                order.append(values.index(own[key]))
            elif _is_simpler_when_larger(trial.recipe, key):
                order.append(-own[key])
            else:
                order.append(own[key])
        return order


def _is_simpler_when_larger(recipe: Recipe, key: str) -> bool:
    """As the estimator that has the parameter says, which may be a part of the learner."""
    group, _, path = key.partition(".")
    if group in ("preprocess", "decision", "calibration", "context"):
        return False
    owner_path, _, name = path.replace(".", "__").rpartition("__")
    learner = recipe.learner.prototype
    owner = learner.get_params().get(owner_path) if owner_path else learner
    return name in adapter_of(owner).simpler_when_larger


AnyRecipe = Recipe | Selection
