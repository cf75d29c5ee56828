"""A data set with what is to be learnt from it. The package `tasks` has a subclass for each kind."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
import pyarrow as pa

from prexp import datasets
from prexp.context import Layout
from prexp.core import schema
from prexp.core.dataset import Dataset, Inputs, TargetKind
from prexp.core.errors import UsageError
from prexp.core.memo import Memo
from prexp.core.prediction import Prediction
from prexp.core.split import Split
from prexp.decisions import AnyRule
from prexp.fitting.cases import Cases
from prexp.fitting.fits import Fit
from prexp.fitting.row_order import content_ranks, in_content_order
from prexp.fitting.subset import AllRows, Subset
from prexp.metrics.assessment import Assessment
from prexp.splitters import Population, Splitter, with_unlabelled

Columns = dict[str, np.ndarray | pa.Array]


@dataclass(eq=False)
class Task:
    dataset: Dataset
    memo: Memo

    name: ClassVar[str]
    target_kind: ClassVar[TargetKind]
    fit_type: ClassVar[type[Fit]]
    assessment_type: ClassVar[type[Assessment]] = Assessment
    supervised: ClassVar[bool] = True
    semi_supervised: ClassVar[bool] = False

    # What differs between tasks.

    @property
    def strata(self) -> np.ndarray:
        return np.zeros(len(self.dataset), int)

    def baseline(self, rows: np.ndarray) -> np.ndarray:
        """The mean of these training rows' targets, for each column of scores."""
        return np.average(self.dataset.targets[rows], axis=0, weights=self.weights_of(rows)).reshape(-1)

    def rule(self, config: schema.JobConfig) -> AnyRule | None:
        plain = config.cost == schema.Cost() and config.decision == schema.Decision()
        if not plain or config.calibration.method not in ("auto", "none"):
            raise UsageError(
                f"Costs, decision rules and calibration are for classifiers. Remove them for {self.name}."
            )
        return None

    def positive(self, config: schema.JobConfig) -> int | None:
        if config.metric.positive is not None:
            raise UsageError(f"metric.positive is for two classes. Remove it for {self.name}.")
        return None

    def usual_rank(self, config: schema.JobConfig, gives_scores: bool) -> tuple[str, str | None]:
        """The metric that ranks jobs unless costs or the user say otherwise, and a note if that needs one."""
        raise NotImplementedError

    def costs_in_words(self, rule: AnyRule) -> str:
        raise NotImplementedError

    @property
    def probe(self) -> Inputs | None:
        """A grid of inputs, where they are few enough to picture what the model does."""
        return None

    def truth_column(self, targets: np.ndarray) -> np.ndarray | pa.Array:
        """As the user wrote them."""
        return targets

    @staticmethod
    def answers(prediction: Prediction, rule: AnyRule | None, classes: Sequence[str]) -> Columns:
        """What a user is told about each row."""
        return {"decision": prediction.scores[:, 0], "rejected": np.zeros(len(prediction.rows), bool)}

    # What they have in common.

    @cached_property
    def _all_rows(self) -> AllRows:
        return AllRows(self.dataset.inputs)

    @cached_property
    def content_ranks(self) -> np.ndarray:
        return content_ranks(self.dataset)

    @cached_property
    def layout(self) -> Layout:
        return Layout.of(self.dataset.inputs)

    def weights_of(self, rows: np.ndarray) -> np.ndarray | None:
        """With a mean of 1, so that their unit does not change the strength of a learner's penalty."""
        if self.dataset.weights is None:
            return None
        weights = self.dataset.weights[rows]
        return weights / (math.fsum(weights) / len(weights))

    def weighty(self, split: Split) -> Split:
        """Without the training rows of weight 0, which must count for nothing, in scaling too."""
        weights = self.dataset.weights
        if weights is None or weights[split.train].all():
            return split
        kept = split.train[weights[split.train] > 0]
        if not len(kept):
            raise UsageError(
                "dataset.weight is 0 in all the rows of a training part. Give more rows a weight."
            )
        return replace(split, pool=kept, pool_holds_test=False)

    def subset(self, rows: np.ndarray) -> Subset:
        return Subset(self._all_rows, rows)

    def ordered(self, rows: np.ndarray, by_content: bool) -> np.ndarray:
        return in_content_order(rows, self.content_ranks) if by_content else rows

    def population(self, rows: np.ndarray) -> Population:
        return Population.of(self.dataset, rows, self.strata, self._table)

    @cached_property
    def usable_rows(self) -> np.ndarray:
        """Those that can be trained and tested on."""
        return np.flatnonzero(self.dataset.labelled) if self.supervised else np.arange(len(self.dataset))

    @cached_property
    def spare_rows(self) -> np.ndarray:
        """The training file's rows that have no target."""
        unlabelled = np.flatnonzero(~self.dataset.labelled[: self.dataset.test_start])
        return unlabelled if self.supervised else unlabelled[:0]

    def inner_splits(self, outer: Split, splitter: Splitter, by_content: bool) -> list[Split]:
        population = self.population(self.ordered(outer.train, by_content and splitter.shuffles))
        return [
            with_unlabelled(split, population, outer.unlabelled, splitter.train_share)
            for split in splitter.splits(population, outer.seed)
        ]

    def assess(
        self,
        prediction: Prediction,
        rule: AnyRule | None,
        positive: int | None,
        by_group: bool = False,
        vc_dimension: int | None = None,
    ) -> Assessment:
        prediction = Cases(self.dataset, rule, by_group).ready(prediction)
        return self.assessment_type(self.dataset, prediction, self.memo, rule, positive, vc_dimension)

    def _table(self, rows: np.ndarray) -> object:
        """For a user's splitter: a DataFrame where the data is a table, else an array."""
        inputs = replace(self.dataset.inputs.take(rows), groups=None)
        if inputs.frame is not None:
            return inputs.frame.reset_index(drop=True)
        if inputs.structures is not None:
            return inputs.structures
        if inputs.image_shape or not isinstance(inputs.numbers, np.ndarray):
            return inputs.numbers
        return datasets.frame_from_inputs(inputs, self.dataset.columns)
