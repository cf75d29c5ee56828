"""The typed schema of one job's config. It imports nothing heavy, so that a typo is reported at once."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from prexp.core import limits
from prexp.core.schema.context_keys import ContextConfig, NoContext
from prexp.core.schema.encoding_keys import Encoding, Hog, Tfidf, with_embed_section
from prexp.core.schema.price_keys import ColumnPrices
from prexp.core.schema.search_keys import Range, Space
from prexp.core.schema.section import (
    Count,
    Estimator,
    Finite,
    Matrix,
    Names,
    NonNegative,
    OwnPart,
    Section,
    Seed,
    TestSize,
    Text,
    UnknownKey,
    tagged_if_own,
)
from prexp.core.schema.sources import (
    BuiltinData,
    DataConfig,
    FileData,
    FileFormat,
    GaussianData,
    LoaderData,
    OpenMLData,
    Roles,
    SyntheticData,
    TableData,
)
from prexp.core.schema.splitter_keys import (
    Bootstrap,
    ColumnSplitter,
    FixedSplitter,
    Holdout,
    KFold,
    OwnSplitter,
    Splitter,
    SplitterConfig,
    Subsample,
    TimeSplitter,
)
from prexp.core.schema.supervision_keys import Supervision, SupervisionConfig


class Preprocess(Encoding):
    raw: bool = False
    steps: dict[str, Estimator] = {}

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: object) -> object:
        """A `_target_` and the keys beside it are the first step, so that `preprocess.k` can be swept."""
        if not isinstance(given, dict):
            return given
        given = with_embed_section(given)
        own = {key: value for key, value in given.items() if key in cls.model_fields}
        step = {key: value for key, value in given.items() if key not in own}
        steps = own.get("steps") or {}
        if isinstance(steps, list):
            steps = {str(position): item for position, item in enumerate(steps)}
        if step and "_target_" not in step:
            raise UnknownKey(next(iter(step)), list(cls.model_fields))
        return {**own, "steps": {"": step, **steps} if step else steps}


def _as_cost(value: object) -> object:
    """Text that is no number names a column."""
    if not isinstance(value, str | int | float):
        raise ValueError("a cost is a number, or the name of a column")
    try:
        number = float(value)
    except ValueError:
        return value
    if not math.isfinite(number):
        raise ValueError(
            "a cost must be a finite number. For a decision that must not be made, give a large one"
        )
    return number


class Cost(Section):
    method: Literal["matrix", "balanced"] = "matrix"
    labels: list[Text] | None = None
    matrix: list[list[Annotated[float | str, BeforeValidator(_as_cost)]]] | None = None
    rows: Literal["truth", "decision"] = "truth"
    reject: Finite | None = None
    per_label: list[Matrix] | None = None
    features: ColumnPrices = None

    @property
    def columns(self) -> list[str]:
        """Those of the data that the matrix names."""
        entries = [entry for row in self.matrix or [] for entry in row]
        return list(dict.fromkeys(entry for entry in entries if isinstance(entry, str)))


def _as_mapping(value: object) -> object:
    """A list of pairs, as Hydra takes where a mapping's keys would not parse."""
    if isinstance(value, list) and value and all(isinstance(item, list) and len(item) == 2 for item in value):
        return dict(value)
    return value


TargetMetric = Literal[
    "recall", "sensitivity", "precision", "specificity", "false_positive_rate", "flagged", "accepted_error"
]


class Decision(Section):
    rule: Literal["bayes", "map", "margin", "target"] = "bayes"
    priors: Annotated[
        Literal["train", "equal"] | list[NonNegative] | dict[Text, NonNegative], BeforeValidator(_as_mapping)
    ] = "train"
    gap: NonNegative = 0.0
    metric: TargetMetric | None = None
    value: Annotated[float, Field(ge=0, le=1)] | None = None

    @model_validator(mode="after")
    def _gap_is_used(self) -> Self:
        if self.gap and self.rule != "margin":
            raise ValueError("only the margin rule has a gap. Add decision=margin")
        return self

    @model_validator(mode="after")
    def _target_is_whole(self) -> Self:
        if self.rule != "target":
            if self.metric is not None or self.value is not None:
                raise ValueError("only a target has a metric and a value. Add decision=target")
        elif self.metric is None or self.value is None:
            raise ValueError("a target needs both, as in decision.metric=recall decision.value=0.9")
        elif self.priors != "train":
            raise ValueError(
                "a target is reached on the data as it is, so priors have no effect. Remove them"
            )
        return self


class Calibration(Section):
    method: Literal["auto", "none", "sigmoid", "isotonic", "softmax"] = "auto"
    folds: Annotated[int, Field(ge=2)] = 5
    gamma: Annotated[Finite, Field(gt=0)] = 1.0


Budget = Annotated[int, Field(ge=1, le=limits.JOBS)]


class NoSelection(Section):
    method: Literal["none"]
    # Of a sweep with interval().
    budget: Budget | None = None
    search: Literal["tpe", "random"] | None = None


class InnerSelection(Section):
    splitter: SplitterConfig
    metric: str | None = None
    choose: Literal["best", "one_se"] = "best"


class NestedSelection(InnerSelection):
    method: Literal["nested"]
    grid: dict[str, Any] = {}


class TunedSelection(InnerSelection):
    method: Literal["tuned"]
    budget: Budget = 24
    search: Literal["tpe", "random", "halving"] = "tpe"
    space: dict[str, Any] = {}


class CustomMetric(Section):
    function: Estimator
    input: Literal["decisions", "scores"] = "decisions"
    greater_is_better: bool = True
    bounds: tuple[float, float] | None = None  # the least and the greatest value that it can have

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: object) -> object:
        """Every other key is an argument of the function."""
        if not isinstance(given, dict):
            return given
        own = {key: given[key] for key in ("input", "greater_is_better", "bounds") if key in given}
        return {**own, "function": {key: value for key, value in given.items() if key not in own}}


class Metric(Section):
    names: Names = ["standard"]
    positive: Text | None = None
    rank: str | None = None
    unit: Literal["row", "group"] = "row"
    importance: bool = False
    vc_dimension: Count | None = None
    custom: dict[str, CustomMetric] = {}
    plots: dict[str, Estimator] = {}


class Tracking(Section):
    backend: Literal["mlflow", "none"] = "mlflow"
    uri: Text | None = None
    experiment: Annotated[Text, Field(min_length=1, max_length=250)] = "prexp"


# They say how a job is run, and decide none of its results.
RUNNING_KEYS = frozenset(
    {"tracking", "resume", "workers", "timeout", "memory_limit", "disk_limit", "cache", "cache_limit"}
)
LEARNER_GROUPS = ("clusterer", "regressor", "classifier")


class JobConfig(Section):
    dataset: DataConfig
    splitter: SplitterConfig
    preprocess: Preprocess
    classifier: Estimator | None = None
    regressor: Estimator | None = None
    clusterer: Estimator | None = None
    supervision: SupervisionConfig
    cost: Cost
    decision: Decision
    calibration: Calibration
    context: ContextConfig = Field(default_factory=NoContext)
    selection: Annotated[NoSelection | NestedSelection | TunedSelection, Field(discriminator="method")]
    metric: Metric
    tracking: Tracking
    seed: Seed = 0
    row_order: Literal["content", "file"] = "content"
    solvers: Literal["shared", "own"] = "shared"
    resume: bool = False
    cache: bool = True
    workers: Count | None = None
    timeout: Annotated[float, Field(gt=0)] | None = None
    memory_limit: Annotated[float, Field(gt=0)] = 8
    disk_limit: Annotated[float, Field(gt=0)] = 32
    cache_limit: Annotated[Finite, Field(gt=0)] = 2

    @model_validator(mode="after")
    def _one_learner(self) -> Self:
        if sum(getattr(self, group) is not None for group in LEARNER_GROUPS) != 1:
            raise ValueError("choose exactly one of classifier, regressor and clusterer")
        return self

    @property
    def learner_group(self) -> str:
        return next(group for group in LEARNER_GROUPS if getattr(self, group) is not None)
