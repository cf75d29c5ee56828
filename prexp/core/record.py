"""What is kept of a job and of a sweep. docs/reproducing.md states the format."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

FORMAT = 2
TestedBy = Literal["folds", "rows", "nothing"]
Status = Literal["FINISHED", "FAILED", "KILLED"]


class Stored(BaseModel):
    """A part of record.json."""

    model_config = ConfigDict(defer_build=True)


class Candidate(Stored):
    """One point of a selection's grid, or a config around which it searches."""

    setting: dict[str, Any]
    config: dict[str, Any]  # only the sections that a grid may change
    space: dict[str, dict[str, Any]] = {}  # the range of each key that is searched
    tries_defaults: bool = True  # whether the config's own values of those keys are tried


class DataFacts(Stored):
    """The data that a job read."""

    name: str
    digest: str
    problem: str  # the digest of the targets and groups alone: jobs that agree in it can be paired
    rows: int
    classes: list[str]
    roles: dict[str, list[str]]
    roles_in_brief: str


class SplitFacts(Stored):
    """How a job split its data."""

    digest: str  # of each split's test rows, which predictions.parquet lists
    training_digest: str
    method: str
    count: int
    tested_by: TestedBy  # what a test of two jobs takes as its sample
    test_to_train: float
    names: list[str] = []  # of the splits, where they have any


class Record(Stored):
    """What a job and a sweep both have."""

    format: int = FORMAT
    migrated_from: int | None = None  # the format on disk, where that is an older one
    id: str
    sweep: str
    name: str
    status: Status = "FINISHED"
    started: int = 0  # milliseconds since 1970
    ended: int = 0
    experiment: str  # as the config has it: a variable in it is looked up when the run is sent
    local_files: list[str] = []  # which show rows of the data, and so go to no server


class JobRecord(Record):
    """One job: all that is needed to run it again, and its results."""

    position: int
    error: str | None = None
    identity: str  # the digest of all that decides the results
    config: dict[str, Any]
    candidates: list[Candidate] = []
    objects: list[str] = []  # keys whose parts came from Python, and which the config cannot rebuild
    choices: dict[str, str]  # the option of each config group
    varied: dict[str, Any]
    versions: dict[str, str]
    git: str | None
    task: str
    data: DataFacts
    splits: SplitFacts
    costs: str  # in words
    cost_digest: str
    positive: str | None
    rank: str
    greater_is_better: list[str]
    metrics: dict[str, float | None] = {}  # None: undefined
    spreads: dict[str, float] = {}
    intervals: dict[str, tuple[float, float]] = {}  # at 95%
    overconfidence: float = 1.0  # the share of its errors that its posteriors did not foresee; 1: unknown
    is_linear: bool = False  # whether its learner is known to part the classes by hyperplanes
    takes: list[str] = []  # what its pipelines got: "vectors", or such as "table" or "string". Empty: unknown
    keeps_gaps: bool = False  # whether gaps were left for a step or the learner to deal with
    folds: dict[str, list[float | None]] = {}
    trivial: dict[str, float] = {}
    chosen: list[dict[str, Any]] = []  # by nested selection, in each split
    curves: dict[str, tuple[list[float], list[float]]] = {}
    notes: list[str] = []
    alerts: list[str] = []
    warnings: dict[str, int] = {}
    # Summed over its fits, inner ones too, as measured when they were made. None: not recorded.
    fit_seconds: float | None = None
    predict_seconds: float | None = None
    reuse: Literal["", "shared", "cached", "partly cached"] = ""  # of those fits

    @property
    def has_plain_costs(self) -> bool:
        """Whether every error costs 1, and rejecting has no price."""
        return self.costs.removeprefix("for each label, ") == "every error costs 1"

    @property
    def target(self) -> tuple[str, float] | None:
        """The metric and the value that decision=target asks for."""
        decision = self.config.get("decision") or {}
        return (decision["metric"], decision["value"]) if decision.get("rule") == "target" else None

    def params(self) -> dict[str, object]:
        """Each key under its config path, and each group's option under the group's name."""
        params = {**flattened(self.config), **self.choices}
        for key in {key for candidate in self.candidates for key in (*candidate.setting, *candidate.space)}:
            params = {name: value for name, value in params.items() if not name.startswith(f"{key}.")}
            params[key] = "(selected)"
        return params


class SweepRecord(Record):
    """One invocation, of one job or of many."""

    command: str
    jobs: int
    process: int  # so that another invocation can tell whether this one still runs
    verdict: str = ""
    files: list[str] = []


def flattened(config: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Each value under its dotted key."""
    flat = {}
    for key, value in config.items():
        if isinstance(value, dict):
            flat.update(flattened(value, f"{prefix}{key}."))
        else:
            flat[f"{prefix}{key}"] = value
    return flat
