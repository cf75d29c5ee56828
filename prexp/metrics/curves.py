"""Curves that come from scores, and the areas under them. Tied scores are one point."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from prexp.metrics.measure import Measure, Measures, defined_mean, mean_of_folds

AREAS = ("roc_auc", "average_precision")
RELIABILITY_BINS = 10
Points = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Thresholds:
    """One class against the rest. Both curves turn only at positive rows, so only those are kept.

    Each array has an entry for each distinct score of a positive row, from the highest down.
    """

    hits: np.ndarray  # positives that score at least this
    alarms: np.ndarray  # negatives that score at least this
    alarms_above: np.ndarray  # negatives that score more
    negatives: int

    @classmethod
    def of(cls, scores: np.ndarray, is_positive: np.ndarray) -> "Thresholds":
        negatives = np.sort(scores[~is_positive])
        levels, counts = np.unique(scores[is_positive], return_counts=True)
        at_least, above = (
            len(negatives) - np.searchsorted(negatives, levels, side) for side in ("left", "right")
        )
        return cls(np.cumsum(counts[::-1]), at_least[::-1], above[::-1], len(negatives))

    @property
    def defined(self) -> bool:
        return len(self.hits) > 0 and self.negatives > 0

    def areas(self) -> tuple[float, float]:
        """ROC AUC and average precision."""
        if not self.defined:
            return np.nan, np.nan
        gains = np.diff(self.hits, prepend=0) / self.hits[-1]
        outranked = 1 - (self.alarms + self.alarms_above) / (2 * self.negatives)
        return float((gains * outranked).sum()), float((gains * self.hits / (self.hits + self.alarms)).sum())

    def roc(self) -> Points:
        alarms = np.column_stack([self.alarms_above, self.alarms]).ravel() / self.negatives
        hits = np.column_stack([np.append(0, self.hits[:-1]), self.hits]).ravel() / self.hits[-1]
        return np.concatenate([[0], alarms, [1]]), np.concatenate([[0], hits, [1]])

    def precision_recall(self) -> Points:
        """As steps, whose area is the average precision."""
        recall = np.repeat(np.append(0, self.hits / self.hits[-1]), 2)[1:-1]
        return recall, np.repeat(self.hits / (self.hits + self.alarms), 2)


@dataclass(frozen=True)
class RankedScores:
    """The pooled thresholds of each class, and the areas: splits × classes × AREAS."""

    pooled: list[Thresholds]
    areas: np.ndarray
    supports: np.ndarray  # the size of each class, for each row of `areas`
    by_fold: bool  # False where some fold lacks a class, so that `areas` has one row, the pooled one

    @classmethod
    def of(cls, scores: np.ndarray, members: np.ndarray, folds: Sequence[slice]) -> "RankedScores":
        columns = list(zip(np.ascontiguousarray(scores.T), np.ascontiguousarray(members.T), strict=True))
        pooled = [Thresholds.of(*column) for column in columns]
        if len(folds) > 1 and has_every_class(members, folds):
            areas = [
                [Thresholds.of(score[fold], member[fold]).areas() for score, member in columns]
                for fold in folds
            ]
            return cls(pooled, np.array(areas), np.array([members[fold].sum(axis=0) for fold in folds]), True)
        areas = [[ranking.areas() for ranking in pooled]]
        return cls(pooled, np.array(areas), members.sum(axis=0, keepdims=True), len(folds) == 1)

    def measures(self, classes: Sequence[str], positive: int | None) -> Measures:
        measures = {}
        for name, areas in zip(AREAS, np.moveaxis(self.areas, 2, 0), strict=True):
            measures[name] = self._over_folds(defined_mean(areas) if positive is None else areas[:, positive])
            measures[f"{name}_macro"] = self._over_folds(defined_mean(areas))
            measures[f"{name}_weighted"] = self._over_folds(defined_mean(areas, self.supports))
            means = defined_mean(areas.T)
            measures |= {f"class/{label}/{name}": Measure(float(means[i])) for i, label in enumerate(classes)}
        return measures

    def _over_folds(self, values: np.ndarray) -> Measure:
        return mean_of_folds(values) if self.by_fold else Measure(float(values[0]))


def micro_areas(scores: np.ndarray, members: np.ndarray, folds: Sequence[slice]) -> Measures:
    """The areas of one ranking of every pair of a row and a class."""
    areas = np.array([Thresholds.of(scores[fold].ravel(), members[fold].ravel()).areas() for fold in folds])
    return {f"{name}_micro": mean_of_folds(values) for name, values in zip(AREAS, areas.T, strict=True)}


def error_reject_curve(confidence: np.ndarray, wrong: np.ndarray) -> Points:
    """Reject rate and error rate, both as shares of all rows, as the least confident rows are rejected."""
    # Rounded relative to the largest, since costs and margins come in any unit.
    confidence = np.ldexp(confidence, -np.frexp(np.abs(confidence).max())[1]).round(12)
    levels, counts = np.unique(confidence, return_counts=True)
    errors_rejected = np.searchsorted(np.sort(confidence[wrong]), levels, "right")
    errors = np.count_nonzero(wrong) - np.append(0, errors_rejected)
    return np.append(0, np.cumsum(counts)) / len(wrong), errors / len(wrong)


def reliability(claimed: np.ndarray, happened: np.ndarray) -> tuple[Points, np.ndarray]:
    """The mean claimed probability and the observed share in each occupied bin, and the bins' sizes."""
    bins = np.minimum((claimed * RELIABILITY_BINS + 1e-9).astype(int), RELIABILITY_BINS - 1)
    sizes = np.bincount(bins)
    used = sizes > 0
    means = [np.bincount(bins, values)[used] / sizes[used] for values in (claimed, happened)]
    return (means[0], means[1]), sizes[used]


def at_one_prior(posteriors: np.ndarray, rescaled: np.ndarray) -> np.ndarray:
    """Posteriors of several splits, fit to be ranked together, given the same `rescaled` to one prior.

    Leaving a row out lowers its own class's prior, which would rank it below the rows of other classes. But
    scores that tie, as votes do, must go on tying: rescaling would break each tie in favour of the truth.
    """
    columns = []
    for original, values in zip(posteriors.T, rescaled.T, strict=True):
        _, level, sizes = np.unique(original, return_inverse=True, return_counts=True)
        fractions, exponents = np.frexp((np.bincount(level, values) / sizes)[level])
        columns.append(np.ldexp(fractions.round(11), exponents))
    return np.column_stack(columns)


def has_every_class(members: np.ndarray, folds: Sequence[slice]) -> bool:
    """Whether each fold has rows inside and outside each class that has both in the whole."""
    mixed = members.any(axis=0) & ~members.all(axis=0)
    parts = (members[fold][:, mixed] for fold in folds)
    return all(part.any(axis=0).all() and not part.all(axis=0).any() for part in parts)
