"""Everything that decides a model's scores. Jobs whose recipes have one key share one fit."""

from dataclasses import dataclass, replace
from functools import cached_property

from prexp.context import Context
from prexp.core import schema
from prexp.core.component import Component
from prexp.core.digests import canonical, digest
from prexp.core.prediction import ScoreKind
from prexp.features import embedding
from prexp.learners.adapters import adapter_of
from prexp.learners.capabilities import Adapter, is_prexps
from prexp.learners.estimator import Variant
from prexp.splitters import Splitter


@dataclass(frozen=True, eq=False)
class Recipe:
    takes: str  # "vectors", which the encoding makes; or what its first step or its learner takes whole
    encoding: schema.Encoding
    steps: tuple[Component, ...]
    learner: Component
    supervision: schema.SupervisionConfig
    by_content: bool  # row_order=content
    expected_kind: ScoreKind  # of its scores before any calibration, as far as is known before a fit
    calibration: schema.Calibration | None = None
    outer: Splitter | None = None  # which says how to split again for calibration
    threshold_folds: int = 0  # for a rule that is fitted: the inner folds whose predictions it gets
    context: Context | None = None  # which comes after calibration
    defers_context: bool = False  # its prediction keeps what a context will need
    takes_stand_in: bool = True  # solvers=shared
    # The digest of the code behind it. None: its scores are not cached, as that code may change unseen.
    code: str | None = None

    @property
    def candidates(self) -> tuple["Recipe", ...]:
        return (self,)

    @cached_property
    def plain(self) -> "Recipe":
        """The same without all that needs inner folds, and without context."""
        return replace(self, calibration=None, threshold_folds=0, context=None, defers_context=False)

    @property
    def inner(self) -> "Recipe":
        """The recipe of its inner folds. A threshold is fitted on their posteriors in context."""
        return replace(self.plain, defers_context=bool(self.context and self.threshold_folds))

    @property
    def network_libraries(self) -> tuple[str, ...]:
        """Those of the extra `networks` that decide its scores."""
        if self.encoding.embed:
            return embedding.LIBRARIES
        return ("torch",) if self.supervision.method == "gan" else ()

    @cached_property
    def adapter(self) -> Adapter:
        return adapter_of(self.learner.prototype)

    @property
    def may_give_scores(self) -> bool:
        """Some classes have a method for them that shows only after a fit."""
        methods = ("predict_proba", "decision_function")
        return self.expected_kind != "hard" or any(
            hasattr(type(self.learner.prototype), name) for name in methods
        )

    @cached_property
    def has_only_prexps_steps(self) -> bool:
        """They are free of chance and of the order of the rows, and use no threads."""
        return all(is_prexps(type(step.prototype)) for step in self.steps)

    @property
    def uses_threads(self) -> bool:
        # A user's step might take the threads too, and give a result that depends on them.
        return self.adapter.uses_threads and self.has_only_prexps_steps

    @cached_property
    def reorders(self) -> bool:
        """Whether its training rows must be put in an order that comes from their content."""
        supervised = self.supervision.method == "supervised"
        return self.by_content and not (
            self.adapter.keeps_file_order and self.has_only_prexps_steps and supervised
        )

    @cached_property
    def keeps_gaps(self) -> bool:
        return any(adapter_of(step.prototype).fills_gaps for step in self.steps[:1]) or (
            not self.steps and self.adapter.fills_gaps
        )

    @cached_property
    def variant(self) -> Variant:
        """The learner's parameters of which one fit serves every value."""
        needs_stand_in = self.adapter.stand_in() is not self.adapter.estimator
        if self.supervision.method != "supervised" or (needs_stand_in and not self.takes_stand_in):
            return {}
        return {name: getattr(self.learner.prototype, name) for name in self.adapter.shared_params}

    @cached_property
    def learner_key(self) -> str:
        supervision = self.supervision.model_dump(exclude={"hidden"})
        return canonical([self.learner.key_without(self.variant), supervision])

    @cached_property
    def encoding_key(self) -> str:
        return canonical([self.takes, self.encoding.model_dump(), self.keeps_gaps])

    @cached_property
    def fit_key(self) -> str:
        return digest(self.encoding_key, [step.key for step in self.steps], self.learner_key, self.reorders)

    @cached_property
    def key(self) -> str:
        calibration = self.calibration and [self.calibration.model_dump_json(), self.by_content]
        held_out = self.threshold_folds and [self.threshold_folds, self.by_content]
        context = [self.context and self.context.key, self.defers_context]
        return digest(self.fit_key, self.learner.key, calibration, held_out, context)
