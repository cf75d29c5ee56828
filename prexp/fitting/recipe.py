"""Everything that decides a model's scores. Jobs whose recipes have one key share one fit."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from prexp.core import schema
from prexp.core.component import Component
from prexp.core.digests import canonical, digest
from prexp.core.prediction import ScoreKind
from prexp.learners.capabilities import shared_params

if TYPE_CHECKING:
    from prexp.tasks.base import Judge


@dataclass(frozen=True, eq=False)
class Recipe:
    encoding: schema.Encoding
    steps: tuple[Component, ...]
    learner: Component
    supervision: schema.Supervision
    raw_kind: ScoreKind
    calibration: schema.Calibration | None = None

    @property
    def kind(self) -> ScoreKind:
        return "posterior" if self.calibration else self.raw_kind

    @property
    def candidates(self) -> tuple["Recipe", ...]:
        return (self,)

    @cached_property
    def variant(self) -> dict[str, Any]:
        """The learner's parameters of which one fit serves every value."""
        shared = shared_params(self.learner.prototype) if self.supervision.method == "supervised" else ()
        return {name: getattr(self.learner.prototype, name) for name in shared}

    @cached_property
    def learner_key(self) -> str:
        supervision = self.supervision.model_dump(exclude={"hidden"})
        return canonical([self.learner.key_without(self.variant), supervision])

    @cached_property
    def encoding_key(self) -> str:
        return self.encoding.model_dump_json()

    @cached_property
    def fit_key(self) -> str:
        return digest(self.encoding_key, [step.key for step in self.steps], self.learner_key)

    @cached_property
    def key(self) -> str:
        return digest(self.fit_key, self.variant, self.calibration and self.calibration.model_dump_json())


@dataclass(frozen=True, eq=False)
class Selection:
    """The best of some recipes, by a metric on inner splits."""

    config: schema.NestedSelection
    metric: str
    candidates: tuple[Recipe, ...]
    settings: tuple[dict[str, Any], ...]  # each candidate's values of the grid's keys
    judges: tuple["Judge", ...]  # each candidate's own
    key: str

    @property
    def kind(self) -> ScoreKind:
        kinds = {candidate.kind for candidate in self.candidates}
        return kinds.pop() if len(kinds) == 1 else "discriminant"


AnyRecipe = Recipe | Selection
