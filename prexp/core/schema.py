"""The typed schema of one job's config. It imports nothing heavy, so that a typo is reported at once."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from prexp.core.errors import suggestion


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, bool | int | float) else value


def _as_list(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list | tuple) else [value]


Text = Annotated[str, BeforeValidator(_as_text)]
Names = Annotated[list[Text], BeforeValidator(_as_list)]
Finite = Annotated[float, Field(allow_inf_nan=False)]
NonNegative = Annotated[Finite, Field(ge=0)]
Count = Annotated[int, Field(ge=1)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
TestSize = Annotated[Finite, Field(gt=0)]  # a share below 1, else a number of rows
Matrix = list[list[Finite]]
Estimator = dict[str, Any]  # `_target_` and whatever parameters that class takes


class UnknownKey(ValueError):
    def __init__(self, key: str, valid: list[str]) -> None:
        super().__init__(f"there is no such key. {suggestion(key, valid)}")
        self.key = key


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            for key in given.keys() - cls.model_fields.keys():
                raise UnknownKey(str(key), list(cls.model_fields))
        return given


class BuiltinData(Section):
    source: Literal["builtin"]
    name: Literal["iris", "wine", "digits", "breast_cancer", "diabetes"]


class SyntheticData(Section):
    source: Literal["synthetic"]
    name: Literal["sine", "tags", "sentences", "shapes", "strings", "sequences", "trees", "graphs"]
    rows: Annotated[int, Field(ge=4, le=1_000_000)] = 200
    seed: Seed = 0


class GaussianData(Section):
    source: Literal["gaussians"]
    name: Text = "gaussians"
    means: Matrix
    covariances: list[Matrix] | Matrix | None = None
    priors: list[NonNegative] | None = None
    rows: Annotated[int, Field(ge=2)] = 2000
    seed: Seed = 0


class Roles(Section):
    number: Names = []
    category: Names = []
    date: Names = []
    identifier: Names = []


class TableData(Section):
    name: Text | None = None
    target: list[Text] | Text | None = None
    group: Text | None = None
    group_pattern: Text | None = None
    drop: Names = []
    text: Names = []
    roles: Roles = Field(default_factory=Roles)
    gaps: Names = []
    decimal: Literal[".", ","] | None = None
    date_format: Text | None = None
    merge_labels: bool | None = None
    sequence: Text | None = None
    time: Text | None = None


FileFormat = Literal[
    "csv", "excel", "parquet", "arff", "libsvm", "npz", "mat", "ts", "images", "tu", "graphml"
]


class FileData(TableData):
    source: Literal["file"]
    path: Text
    test_path: Text | None = None
    format: FileFormat | None = None
    header: bool | None = None
    skip: Annotated[int, Field(ge=0)] | None = None
    delimiter: Text | None = None
    encoding: Text | None = None
    sheet: Text | None = None
    image_size: Count | None = None


class OpenMLData(TableData):
    source: Literal["openml"]
    id: Count | None = None
    version: Count = 1

    @model_validator(mode="after")
    def _named_once(self) -> Self:
        if (self.name is None) == (self.id is None):
            raise ValueError("give either dataset.name or dataset.id, as in dataset.name=credit-g")
        return self


class Splitter(Section):
    train_share: Annotated[float, Field(gt=0, le=1)] = 1.0


class KFold(Splitter):
    method: Literal["kfold"]
    folds: Annotated[int, Field(ge=2)] = 5
    repeats: Count = 1
    shuffle: bool = True
    stratify: bool = True

    @model_validator(mode="after")
    def _repeats_differ(self) -> Self:
        if self.repeats > 1 and not self.shuffle:
            raise ValueError("without shuffling, every repeat is the same. Set shuffle=true or repeats=1")
        return self


class Holdout(Splitter):
    method: Literal["holdout"]
    test_size: TestSize = 0.3
    shuffle: bool = True
    stratify: bool = True


class Subsample(Splitter):
    method: Literal["subsample"]
    test_size: TestSize = 0.3
    repeats: Count = 10
    stratify: bool = True


class Bootstrap(Splitter):
    method: Literal["bootstrap"]
    repeats: Count = 25
    stratify: bool = True


class FixedSplitter(Splitter):
    method: Literal["loo", "predefined", "whole"]


DataConfig = Annotated[
    BuiltinData | SyntheticData | GaussianData | FileData | OpenMLData, Field(discriminator="source")
]
SplitterConfig = Annotated[
    KFold | Holdout | Subsample | Bootstrap | FixedSplitter, Field(discriminator="method")
]


class Tfidf(Section):
    terms: Literal["auto", "words", "characters"] = "auto"
    ngram: Count | None = None
    min_count: Count = 1


class Hog(Section):
    orientations: Count = 8
    cells: Count = 4


class Encoding(Section):
    """How inputs become numbers, before any step."""

    scale: Literal["standard", "minmax", "none"] = "standard"
    max_levels: Count = 100
    tfidf: Tfidf = Field(default_factory=Tfidf)
    hog: Hog | None = None
    wl_rounds: Annotated[int, Field(ge=0)] = 3


class Preprocess(Encoding):
    steps: dict[str, Estimator] = {}

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        """A `_target_` and the keys beside it are the first step, so that `preprocess.k` can be swept."""
        if not isinstance(given, dict):
            return given
        own = {key: value for key, value in given.items() if key in cls.model_fields}
        step = {key: value for key, value in given.items() if key not in own}
        steps = own.get("steps") or {}
        if isinstance(steps, list):
            steps = {str(position): item for position, item in enumerate(steps)}
        if step and "_target_" not in step:
            raise UnknownKey(next(iter(step)), list(cls.model_fields))
        return {**own, "steps": {"": step, **steps} if step else steps}


class Supervision(Section):
    method: Literal["supervised", "self_training", "label_spreading"] = "supervised"
    hidden: Annotated[float, Field(ge=0, lt=1)] = 0.0
    threshold: Annotated[float, Field(ge=0, lt=1)] = 0.75
    neighbours: Count = 7


class Cost(Section):
    method: Literal["matrix", "balanced"] = "matrix"
    labels: list[Text] | None = None
    matrix: Matrix | None = None
    rows: Literal["truth", "decision"] = "truth"
    reject: Finite | None = None
    per_label: list[Matrix] | None = None


def _as_mapping(value: Any) -> Any:
    pairs = (
        isinstance(value, list) and value and all(isinstance(item, list) and len(item) == 2 for item in value)
    )
    return dict(value) if pairs else value


class Decision(Section):
    rule: Literal["bayes", "map", "margin"] = "bayes"
    priors: Annotated[
        Literal["train", "equal"] | list[NonNegative] | dict[Text, NonNegative], BeforeValidator(_as_mapping)
    ] = "train"
    gap: NonNegative = 0.0

    @model_validator(mode="after")
    def _gap_is_used(self) -> Self:
        if self.gap and self.rule != "margin":
            raise ValueError("only the margin rule has a gap. Add decision=margin")
        return self


class Calibration(Section):
    method: Literal["auto", "none", "sigmoid", "isotonic", "softmax"] = "auto"
    folds: Annotated[int, Field(ge=2)] = 5
    gamma: Annotated[Finite, Field(gt=0)] = 1.0


class NoSelection(Section):
    method: Literal["none"]


class NestedSelection(Section):
    method: Literal["nested"]
    grid: dict[str, Any] = {}
    splitter: SplitterConfig
    metric: str | None = None
    choose: Literal["best", "one_se"] = "best"


class CustomMetric(Section):
    function: Estimator
    input: Literal["decisions", "scores"] = "decisions"
    greater_is_better: bool = True

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        """Every other key is an argument of the function."""
        if not isinstance(given, dict):
            return given
        own = {key: given[key] for key in ("input", "greater_is_better") if key in given}
        return {**own, "function": {key: value for key, value in given.items() if key not in own}}


class Metric(Section):
    names: Names = ["standard"]
    positive: Text | None = None
    rank: str | None = None
    vc_dimension: Count | None = None
    custom: dict[str, CustomMetric] = {}


class Tracking(Section):
    backend: Literal["mlflow", "none"] = "mlflow"
    uri: Text | None = None
    experiment: Annotated[Text, Field(min_length=1, max_length=250)] = "prexp"


LEARNER_GROUPS = ("clusterer", "regressor", "classifier")


class JobConfig(Section):
    dataset: DataConfig
    splitter: SplitterConfig
    preprocess: Preprocess
    classifier: Estimator | None = None
    regressor: Estimator | None = None
    clusterer: Estimator | None = None
    supervision: Supervision
    cost: Cost
    decision: Decision
    calibration: Calibration
    selection: Annotated[NoSelection | NestedSelection, Field(discriminator="method")]
    metric: Metric
    tracking: Tracking
    seed: Seed = 0
    resume: bool = False
    workers: Count | None = None

    @model_validator(mode="after")
    def _one_learner(self) -> Self:
        if sum(getattr(self, group) is not None for group in LEARNER_GROUPS) != 1:
            raise ValueError("choose exactly one of classifier, regressor and clusterer")
        return self

    @property
    def learner_group(self) -> str:
        return next(group for group in LEARNER_GROUPS if getattr(self, group) is not None)
