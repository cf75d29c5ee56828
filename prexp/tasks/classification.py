"""One class for each row."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from prexp.core import schema
from prexp.core.dataset import Dataset, Inputs
from prexp.core.digests import digest
from prexp.core.errors import UsageError
from prexp.core.labels import positive_class
from prexp.core.prediction import REJECT, Prediction
from prexp.decisions import Costs, Decisions, Rule, make_rule
from prexp.fitting.calibration import leads
from prexp.learners.heads import ClassHead
from prexp.metrics import counts, generalisation
from prexp.metrics.curves import AREAS, RankedScores, micro_areas
from prexp.metrics.measure import Measure, Measures, mean_of_rows
from prexp.metrics.posteriors import probability_measures
from prexp.reports.displays import Display
from prexp.tasks import class_displays
from prexp.tasks.base import Assessment, Columns, Judge, Task, labelled, number_grid
from prexp.tasks.curves import curve_charts, reliability_chart

MEANS = ("", "_macro", "_micro", "_weighted")
_OUTCOMES = ("accuracy", "error_rate", "reject_rate")
_STANDARD = (
    *_OUTCOMES,
    "expected_cost",
    "normalized_cost",
    "balanced_accuracy",
    *counts.RATES,
    *AREAS,
    "log_loss",
    "brier",
)
_DECOMPOSITION = ("bias", "variance", "net_variance")


class ClassAssessment(Assessment):
    families: ClassVar = {
        "outcomes": _OUTCOMES,
        "costs": ("expected_cost", "normalized_cost"),
        "rates": ("balanced_accuracy", *(rate + mean for rate in counts.RATES for mean in MEANS)),
        "areas": tuple(area + mean for area in AREAS for mean in MEANS if mean != "_micro"),
        "micro_areas": tuple(f"{area}_micro" for area in AREAS),
        "probabilities": ("log_loss", "brier"),
        "theory": ("bayes_error", "bayes_risk"),
        "capacity": ("train_error", "vapnik_bound"),
        "decomposition": _DECOMPOSITION,
    }

    @property
    def prices(self) -> Costs:
        return self.judge.rules[0][0].costs

    @cached_property
    def decisions(self) -> Decisions:
        return self.judge.decide(self.prediction)

    @cached_property
    def tallies(self) -> counts.Tallies:
        return counts.tally(self.truth, self.decisions.final, self.prediction)

    @cached_property
    def charges(self) -> np.ndarray:
        return self.prices.charges(self.truth, self.decisions.final)

    @cached_property
    def members(self) -> np.ndarray:
        return self.work.task.members(self.dataset, self.prediction.rows)

    @cached_property
    def evidence(self) -> np.ndarray:
        """For each class, what ranks the rows."""
        return (
            leads(self.decisions.scores) if self.prediction.kind == "discriminant" else self.decisions.scores
        )

    @cached_property
    def scores_key(self) -> str:
        """Jobs that differ only in costs have the same scores, and so the same curves."""
        parts = (self.decisions.scores, self.truth, self.prediction.sizes, self.prediction.kind)
        return digest(*parts, self.dataset.classes, self.judge.positive)

    @cached_property
    def ranked(self) -> RankedScores:
        return self.work.memo.get(
            ("ranked", self.scores_key),
            lambda: RankedScores.of(self.evidence, self.members, self.prediction.slices),
        )

    @cached_property
    def outcomes(self) -> Measures:
        return counts.outcome_rates(self.truth, self.decisions.final, self.prediction)

    @cached_property
    def constant_costs(self) -> np.ndarray:
        return counts.constant_costs(self.prices.charged_matrix(self.truth), self.tallies.support)

    @cached_property
    def costs(self) -> Measures:
        return counts.cost_measures(self.charges, self.constant_costs, self.prediction)

    @cached_property
    def rates(self) -> Measures:
        rates = counts.averaged_rates(self.tallies, self.dataset.classes, self.judge.positive)
        return rates | {"balanced_accuracy": rates["recall_macro"]}

    @cached_property
    def areas(self) -> Measures:
        hard = self.prediction.kind == "hard"
        return {} if hard else self.ranked.measures(self.dataset.classes, self.judge.positive)

    @cached_property
    def micro_areas(self) -> Measures:
        folds = self.prediction.slices if self.ranked.by_fold else [slice(None)]
        return micro_areas(self.evidence, self.members, folds) if self.areas else {}

    @cached_property
    def probabilities(self) -> Measures:
        if self.prediction.kind != "posterior":
            return {}
        return probability_measures(self.decisions.scores, self.truth, self.prediction)

    @cached_property
    def theory(self) -> Measures:
        if self.dataset.true_posteriors is None:
            return {}
        posteriors = self.work.memo.get(("theory", self.dataset.digest), self.dataset.true_posteriors)
        risks = ((posteriors * self.prices.class_weights(posteriors.mean(axis=0))) @ self.prices.matrix).min(
            axis=1
        )
        price = np.inf if self.prices.reject is None else self.prices.reject
        return {
            "bayes_error": Measure(float(1 - posteriors.max(axis=1).mean())),
            "bayes_risk": Measure(float(np.minimum(risks, price).mean())),
        }

    @cached_property
    def capacity(self) -> Measures:
        if (training := self.prediction.training) is None:
            return {}
        wrong = self.judge.decide(training).forced != self.dataset.targets[training.rows]
        error = mean_of_rows(wrong, training)
        columns = max(facts["columns"] for facts in training.facts)
        if not self.judge.vc_dimension or not (dimension := self.judge.vc_dimension(columns)):
            return {"train_error": error}
        bound = generalisation.vapnik_bound(error.value, int(training.sizes.min()), dimension)
        return {"train_error": error, "vapnik_bound": Measure(bound)}

    @cached_property
    def decomposition(self) -> Measures:
        return generalisation.zero_one_decomposition(self.prediction.rows, self.truth, self.decisions.forced)

    def metric_arguments(self, kind: str) -> tuple[np.ndarray, np.ndarray]:
        names, positive = np.array([*self.dataset.classes, class_displays.REJECTED]), self.judge.positive
        if kind == "decisions":
            return names[self.truth], names[self.decisions.final]
        if positive is None:
            return self.truth, self.evidence
        return (self.truth == positive).astype(int), self.evidence[:, positive]

    def truth_column(self) -> Any:
        return labelled(self.truth, self.dataset.classes)

    def row_losses(self, metric: str) -> np.ndarray | None:
        if metric in ("expected_cost", "normalized_cost"):
            return self.charges
        missed = self.decisions.final != self.truth
        return {"accuracy": missed, "error_rate": missed & (self.decisions.final != REJECT)}.get(metric)

    def trivial(self) -> dict[str, float]:
        support = self.tallies.support[0]
        commonest = float(support.max() / support.sum())
        return {
            "accuracy": commonest,
            "error_rate": 1 - commonest,
            "expected_cost": float(self.constant_costs[0]),
            "normalized_cost": 1.0,
            "balanced_accuracy": 1 / np.count_nonzero(support),
            "roc_auc": 0.5,
        }

    def displays(self) -> dict[str, Display]:
        can_reject = any(rule.gap or rule.costs.reject is not None for rule, *_ in self.judge.rules)
        displays = class_displays.confusion(self.dataset.classes, self.truth, self.decisions, can_reject)
        displays |= class_displays.per_class(self.dataset.classes, self.tallies, self.rates | self.areas)
        if self.prediction.kind != "hard":
            displays |= self.work.memo.get(("curves", self.scores_key), self._score_charts)
            displays |= class_displays.error_reject(self.truth, self.decisions)
        if self.dataset.inputs.image_shape:
            displays |= class_displays.mistakes(self.dataset, self.prediction.rows, self.decisions)
        if (probe := self.prediction.probe) and (grid := self.work.task.probe(self.dataset)):
            displays |= class_displays.regions(self.dataset, grid, self.judge.decide(probe).final)
        return displays

    def _score_charts(self) -> dict[str, Display]:
        classes, scores, positive = self.dataset.classes, self.decisions.scores, self.judge.positive
        charts = curve_charts(self.ranked, classes, positive)
        if self.prediction.kind == "posterior":
            claim = scores.argmax(axis=1) if positive is None else np.full(len(scores), positive)
            label = "likeliest class" if positive is None else classes[positive]
            charts["reliability.png"] = reliability_chart(
                label, scores[np.arange(len(scores)), claim], self.truth == claim
            )
        return charts


class Classification(Task):
    name = "classification"
    target_kind = "classes"
    head = ClassHead
    assessment = ClassAssessment
    semi_supervised = True
    presets: ClassVar = {
        "minimal": (*_OUTCOMES, "expected_cost"),
        "standard": _STANDARD,
        "full": tuple(name + mean for name in (*counts.RATES, *AREAS) for mean in MEANS[1:]),
        "per_class": (*counts.RATES, *AREAS),
        "generalisation": ("train_error", "vapnik_bound", *_DECOMPOSITION),
    }

    def strata(self, dataset: Dataset) -> np.ndarray:
        return dataset.targets

    def baseline(self, dataset: Dataset, targets: Any) -> np.ndarray:
        return np.bincount(targets, minlength=len(dataset.classes)) / len(targets)

    def members(self, dataset: Dataset, rows: np.ndarray) -> np.ndarray:
        return dataset.targets[rows, None] == np.arange(len(dataset.classes))

    def rules(self, config: schema.JobConfig, dataset: Dataset) -> tuple[Rule, ...]:
        if config.cost.per_label is not None:
            raise UsageError("cost.per_label is for multi-label data. Use cost.matrix and cost.labels.")
        return (make_rule(config.cost, config.decision, dataset.classes),)

    def positive(self, config: schema.Metric, dataset: Dataset) -> int | None:
        return positive_class(dataset.classes, dataset.class_counts.tolist(), config.positive)

    def usual_metrics(self, dataset: Dataset) -> tuple[str, ...]:
        return _STANDARD + (ClassAssessment.families["theory"] if dataset.true_posteriors else ())

    def costs_in_words(self, judge: Judge, dataset: Dataset) -> str:
        return judge.rules[0][0].costs.in_words(dataset.classes)

    def probe(self, dataset: Dataset) -> Inputs | None:
        return number_grid(dataset, 2, class_displays.GRID_POINTS)

    def answers(self, judge: Judge, prediction: Prediction, classes: Sequence[str]) -> Columns:
        decisions = judge.decide(prediction)
        return {
            "decision": labelled(decisions.final, classes),
            "rejected": decisions.final == REJECT,
            **score_columns(prediction, classes, decisions.scores.T),
        }


def score_columns(prediction: Prediction, names: Sequence[str], scores: Any) -> Columns:
    word = "posterior" if prediction.kind == "posterior" else "score"
    return {f"{word}_{name}": column for name, column in zip(names, scores, strict=True)}
