"""What a task must say, and what all assessments of a prediction have in common."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa

from prexp.core import schema
from prexp.core.dataset import Dataset, Inputs, TargetKind
from prexp.core.errors import UsageError
from prexp.core.prediction import Prediction
from prexp.decisions import Decisions, Rule
from prexp.fitting.work import Work
from prexp.learners.heads import Head
from prexp.metrics.measure import Measure, Measures, greater_is_better
from prexp.reports.displays import Display

Columns = dict[str, Any]


@dataclass(frozen=True)
class Judge:
    """How scores become decisions and figures."""

    # For each candidate of a selection, a rule for each problem: one for classes, one for each label.
    rules: tuple[tuple[Rule, ...], ...]
    positive: int | None = None
    custom: dict[str, tuple[schema.CustomMetric, Callable[..., float]]] = field(default_factory=dict)
    vc_dimension: Callable[[int], int | None] | None = None  # from the number of features

    def greater_is_better(self, metric: str) -> bool:
        return (
            self.custom[metric][0].greater_is_better if metric in self.custom else greater_is_better(metric)
        )

    def decide(self, prediction: Prediction, problem: int = 0) -> Decisions:
        """Each split by the rule of the candidate chosen in it."""
        if len(self.rules) == 1:
            return self.rules[0][problem].decide(prediction)
        choices = np.array([facts["choice"] for facts in prediction.facts])[prediction.splits]
        first, *others = np.unique(choices)
        merged = [part.copy() for part in self.rules[first][problem].decide(prediction)]
        for choice in others:
            for whole, part in zip(merged, self.rules[choice][problem].decide(prediction), strict=True):
                whole[choices == choice] = part[choices == choice]
        return Decisions(*merged)


@dataclass
class Assessment:
    work: Work
    judge: Judge
    prediction: Prediction

    # Each method that computes metrics, and their names. Only those asked for are called.
    families: ClassVar[dict[str, tuple[str, ...]]]

    @property
    def dataset(self) -> Dataset:
        return self.work.dataset

    @cached_property
    def truth(self) -> np.ndarray:
        return self.dataset.targets[self.prediction.rows]

    def measures(self, names: Sequence[str]) -> Measures:
        """One that is undefined is NaN."""
        kinds = {name.rpartition("/")[2] for name in names}
        found = {"test_rows": Measure(len(self.prediction.rows), self.prediction.sizes.astype(float))}
        for family, members in self.families.items():
            if kinds.intersection(members):
                found |= getattr(self, family)
        found |= {name: self._custom(*self.judge.custom[name]) for name in names if name in self.judge.custom}
        return {name: found.get(name, Measure(math.nan)) for name in names}

    def _custom(self, config: schema.CustomMetric, function: Callable[..., float]) -> Measure:
        truth, given = self.metric_arguments(config.input)

        def in_fold(rows: slice) -> float:
            try:
                return float(function(truth[rows], given[rows]))
            except ValueError:  # as where a small fold lacks a class
                return math.nan

        folds = (
            [in_fold(rows) for rows in self.prediction.slices] if self.prediction.sizes.min() > 1 else None
        )
        return Measure(float(function(truth, given)), None if folds is None else np.array(folds))

    def metric_arguments(self, kind: str) -> tuple[np.ndarray, np.ndarray]:
        """What a user's metric is called with."""
        return self.truth, self.prediction.scores[:, 0]

    def truth_column(self) -> Any:
        return self.truth

    def row_losses(self, metric: str) -> np.ndarray | None:
        """For a test on paired rows, where the metric comes from a mean over rows."""
        return None

    def trivial(self) -> dict[str, float]:
        """The metrics of the best answer that ignores the inputs."""
        return {}

    def displays(self) -> dict[str, Display]:
        raise NotImplementedError


class Task:
    name: ClassVar[str]
    target_kind: ClassVar[TargetKind]
    head: ClassVar[type[Head]]
    assessment: ClassVar[type[Assessment]]
    presets: ClassVar[dict[str, tuple[str, ...]]]  # "full" and "generalisation" add to "standard"
    supervised: ClassVar[bool] = True
    semi_supervised: ClassVar[bool] = False
    exclusive: ClassVar[bool] = True

    def strata(self, dataset: Dataset) -> np.ndarray:
        return np.zeros(len(dataset), int)

    def baseline(self, dataset: Dataset, targets: Any) -> np.ndarray:
        """The mean of the training targets, for each column of scores."""
        return np.mean(targets, axis=0).reshape(-1)

    def members(self, dataset: Dataset, rows: np.ndarray) -> np.ndarray:
        """For each column of scores, whether each row belongs to it."""
        raise NotImplementedError

    def rules(self, config: schema.JobConfig, dataset: Dataset) -> tuple[Rule, ...]:
        plain = config.cost == schema.Cost() and config.decision == schema.Decision()
        if not plain or config.calibration.method not in ("auto", "none"):
            raise UsageError(
                f"Costs, decision rules and calibration are for classifiers. Remove them for {self.name}."
            )
        return ()

    def positive(self, config: schema.Metric, dataset: Dataset) -> int | None:
        if config.positive is not None:
            raise UsageError(f"metric.positive is for two classes. Remove it for {self.name}.")
        return None

    def usual_metrics(self, dataset: Dataset) -> tuple[str, ...]:
        """Those of the standard set that this data has; the first ranks the jobs."""
        return self.presets["standard"]

    def costs_in_words(self, judge: Judge, dataset: Dataset) -> str:
        return ""

    def probe(self, dataset: Dataset) -> Inputs | None:
        """A grid of inputs, where they are few enough to picture what the model does."""
        return None

    def answers(self, judge: Judge, prediction: Prediction, classes: Sequence[str]) -> Columns:
        """What a user is told about each row."""
        raise NotImplementedError


def labelled(codes: np.ndarray, names: Sequence[str]) -> pa.Array:
    """Null where the code is below 0."""
    return pa.array(names, pa.string()).take(pa.array(codes, mask=codes < 0))


def number_grid(dataset: Dataset, columns: int, points: int) -> Inputs | None:
    """An even grid over the inputs, if they are just that many columns of numbers."""
    inputs = dataset.inputs
    plain = inputs.kind == "table" and not inputs.categories.size and not inputs.texts.size
    if not plain or not isinstance(inputs.numbers, np.ndarray) or inputs.numbers.shape[1] != columns:
        return None
    if [column.role for column in dataset.columns if column.is_input] != ["number"] * columns:
        return None
    low, high = np.fmin.reduce(inputs.numbers), np.fmax.reduce(inputs.numbers)
    if not (high > low).all():
        return None
    margin = (high - low) * 0.03 * (columns > 1)
    axes = np.meshgrid(*np.linspace(low - margin, high + margin, points).T)
    return Inputs.of(points**columns, np.column_stack([axis.ravel() for axis in axes]))


def input_names(dataset: Dataset) -> list[str]:
    return [column.name for column in dataset.columns if column.is_input]


def sample_of(rows: int, most: int = 1500) -> np.ndarray:
    """Few enough positions to draw."""
    return np.sort(np.random.RandomState(0).permutation(rows)[:most])
