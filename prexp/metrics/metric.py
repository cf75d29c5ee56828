"""All that is known of a metric, in one object."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from prexp.core.dataset import Dataset
from prexp.core.errors import UsageError
from prexp.metrics.assessment import Assessment
from prexp.metrics.influence import Influence
from prexp.metrics.measure import UNDEFINED, Measure, Measures

CLASSIFICATION = "classification"
MULTI_LABEL = "multi-label classification"
REGRESSION = "regression"
CLUSTERING = "clustering"

# The sets that hold a metric. `metric=NAME` chooses a set.
ON_REQUEST: tuple[str, ...] = ()
FULL = ("full",)
GENERALISATION = ("generalisation",)
STANDARD = ("standard", *FULL, *GENERALISATION)
MINIMAL = ("minimal", *STANDARD)

SHARE = (0.0, 1.0)
NOT_NEGATIVE = (0.0, math.inf)
UNBOUNDED = (-math.inf, math.inf)


@dataclass(frozen=True, eq=False)
class Metric:
    """Its functions take the kind of `Assessment` that its tasks have."""

    name: str
    measure: Callable[[Any], Measure]
    tasks: Mapping[str, tuple[str, ...]]  # each task that has it, and the sets that hold it there
    greater_is_better: bool = False
    bounds: tuple[float, float] = SHARE
    needs: Literal["decisions", "scores", "posteriors", "training rows"] = "decisions"
    # Jobs that differ in this are not ranked together by the metric.
    depends_on: Literal["costs", "positive class"] | None = None
    # The loss of each test row, where the metric grows or falls with the mean loss.
    row_loss: Callable[[Any], np.ndarray] | None = None
    # Without it, an interval and a test can come only from the spread over the splits.
    influence: Callable[[Any], Influence] | None = None
    # Its value for an answer that is learnt from the training targets alone.
    baseline: Callable[[Any], float] | None = None
    relative: str | None = None  # the metric that sets this one against its baseline, row by row
    of_class: Callable[[Any, str], Measure] | None = None
    class_influence: Callable[[Any, int], Influence] | None = None  # by the class's position
    suits: Callable[[Dataset], bool] | None = None  # data that it does not suit leaves it out of the sets
    ideal: float | None = None  # where the metric is best neither high nor low, and so cannot rank

    def check_ranks(self, key: str) -> None:
        """`key` is what asks to rank by it."""
        if self.ideal is not None:
            raise UsageError(
                f"{key}: {self.name} is best at {self.ideal:g}, neither high nor low, so it cannot rank. "
                "Choose another metric, such as log_loss."
            )

    def __call__(self, assessment: Assessment) -> Measure:
        kind = assessment.prediction.kind
        if (self.needs == "scores" and kind == "hard") or (
            self.needs == "posteriors" and kind != "posterior"
        ):
            return UNDEFINED
        return self.measure(assessment)

    def for_class(self, label: str) -> "Metric":
        """The same for one class against the rest, or for one label."""
        of_class, class_influence = self.of_class, self.class_influence
        assert of_class

        def influence(assessment: Assessment) -> Influence:
            assert class_influence
            return class_influence(assessment, assessment.dataset.classes.index(label))

        return Metric(
            f"class/{label}/{self.name}",
            lambda assessment: of_class(assessment, label),
            dict.fromkeys(self.tasks, FULL),
            self.greater_is_better,
            self.bounds,
            self.needs,
            "costs" if self.depends_on == "costs" else None,
            influence=influence if class_influence else None,
        )

    def alias(self, name: str) -> "Metric":
        return replace(self, name=name, tasks=dict.fromkeys(self.tasks, ON_REQUEST), of_class=None)


def one_of(family: Callable[[Any], Measures], name: str) -> Callable[[Assessment], Measure]:
    """Takes a metric from a function that computes several at once, and is called once for them all."""
    return lambda assessment: assessment.once(family).get(name, UNDEFINED)


def one_class_of(family: Callable[[Any], Measures], name: str) -> Callable[[Assessment, str], Measure]:
    return lambda assessment, label: one_of(family, f"class/{label}/{name}")(assessment)
