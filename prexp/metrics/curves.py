"""Curves that come from scores, and the areas under them. Tied scores are one point."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from prexp.metrics.influence import Influence
from prexp.metrics.measure import Measure, Measures, defined_mean, mean_of_folds

AREAS = ("roc_auc", "average_precision")
# How much of its part in each area a positive row loses if it is ranked at random.
_STAKES = np.array([[0.5], [1.0]])
RELIABILITY_BINS = 10
Points = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Thresholds:
    """One class against the rest. Both curves turn only at positive rows, so only those are kept.

    Each array has an entry for each distinct score of a positive row, from the highest down.
    """

    levels: np.ndarray  # the scores
    hits: np.ndarray  # positives that score at least this; with weights, their weight
    alarms: np.ndarray  # negatives that score at least this
    alarms_above: np.ndarray  # negatives that score more
    negatives: float

    @classmethod
    def of(
        cls, scores: np.ndarray, is_positive: np.ndarray, weights: np.ndarray | None = None
    ) -> "Thresholds":
        if weights is None:
            negatives = np.sort(scores[~is_positive])
            from_here_up = np.arange(len(negatives), -1, -1)
            levels, counts = np.unique(scores[is_positive], return_counts=True)
        else:
            order = np.argsort(scores[~is_positive])
            negatives = scores[~is_positive][order]
            from_here_up = _sums_from_each_on(weights[~is_positive][order])
            counted = is_positive & (weights > 0)
            levels, level_of = np.unique(scores[counted], return_inverse=True)
            counts = np.bincount(level_of, weights[counted])
        at_least = from_here_up[np.searchsorted(negatives, levels, "left")]
        above = from_here_up[np.searchsorted(negatives, levels, "right")]
        return cls(levels[::-1], np.cumsum(counts[::-1]), at_least[::-1], above[::-1], from_here_up[0])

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

    def slopes(self, scores: np.ndarray, is_positive: np.ndarray) -> np.ndarray:
        """For each of AREAS and each row, how the area changes with the row's weight.

        For ROC AUC these are DeLong's placements, less their mean, over the size of the row's class.
        """
        positives = self.hits[-1]
        gains = np.diff(self.hits, prepend=0) / positives
        outranked = 1 - (self.alarms + self.alarms_above) / (2 * self.negatives)
        flagged = self.hits + self.alarms
        precisions = self.hits / flagged
        # How many thresholds lie above each row. For a positive row that is also the position of its own.
        above = np.searchsorted(-self.levels, -scores)
        own = np.minimum(above, len(gains) - 1)
        outranking = (
            np.append(0, self.hits / positives)[above] + gains[own] * (self.levels[own] == scores) / 2
        )
        auc, average_precision = gains @ outranked, gains @ precisions
        of_auc = np.where(
            is_positive, ((outranked - auc) / positives)[own], (outranking - auc) / self.negatives
        )
        # A row is flagged at each threshold from its own down, and changes the precision there.
        raised = _sums_from_each_on(gains * (1 - precisions) / flagged)[:-1]
        lowered = _sums_from_each_on(gains * precisions / flagged)
        of_hits = raised + (precisions - average_precision) / positives
        return np.array([of_auc, np.where(is_positive, of_hits[own], -lowered[above])])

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
    parts: list[tuple[slice, list[Thresholds]]]  # for each row of `areas`, its test rows and thresholds

    @classmethod
    def of(
        cls,
        scores: np.ndarray,
        members: np.ndarray,
        folds: Sequence[slice],
        weights: np.ndarray | None = None,
    ) -> "RankedScores":
        columns = list(zip(np.ascontiguousarray(scores.T), np.ascontiguousarray(members.T), strict=True))

        def thresholds(rows: slice) -> list[Thresholds]:
            own = None if weights is None else weights[rows]
            return [Thresholds.of(score[rows], member[rows], own) for score, member in columns]

        pooled = thresholds(slice(None))
        parts = [(slice(None), pooled)]
        if len(folds) > 1 and has_every_class(members, folds):
            parts = [(fold, thresholds(fold)) for fold in folds]
        areas = [[one.areas() for one in part] for _, part in parts]
        supports = [[one.hits[-1] if len(one.hits) else 0 for one in part] for _, part in parts]
        return cls(pooled, np.array(areas), np.array(supports), len(parts) == len(folds), parts)

    def influences(
        self, scores: np.ndarray, members: np.ndarray, weights: np.ndarray | None, factors: np.ndarray
    ) -> dict[str, Influence]:
        """Of each of AREAS, as a mean over the classes that have these `factors`."""
        values, falls, rises = np.zeros((3, len(AREAS), len(scores)))
        counted = ~np.isnan(self.areas[:, :, 0]) * factors
        counted = counted / counted.sum()
        means = defined_mean(np.moveaxis(self.areas, 0, -1))
        for part, column in np.argwhere(counted > 0).tolist():
            rows, thresholds = self.parts[part]
            ranking, is_positive = thresholds[column], members[rows, column]
            factor, mean = counted[part, column], means[column][:, None]
            of_positive = is_positive * (factor / ranking.hits[-1])
            # A fold with a single positive row would show no variance about its own area.
            apart = self.areas[part, column][:, None] - mean
            values[:, rows] += (
                factor * ranking.slopes(scores[rows, column], is_positive) + apart * of_positive
            )
            stakes = _STAKES * of_positive
            falls[:, rows] += stakes * mean
            rises[:, rows] += stakes * (1 - mean)
        scale = 1 if weights is None else weights
        of_auc, of_precision = map(Influence, values * scale, falls * scale, rises * scale)
        of_auc = replace(of_auc, is_smooth=True)
        of_precision = replace(of_precision, optimism=self._optimism(factors))
        return dict(zip(AREAS, (of_auc, of_precision), strict=True))

    def _optimism(self, factors: np.ndarray) -> float:
        """Average precision runs high by about one over the positives, so the pooled one tells how far."""
        folds = len(self.parts)
        if folds == 1:
            return 0.0
        pooled = np.array([ranking.areas()[1] for ranking in self.pooled])
        excess = defined_mean(defined_mean(self.areas[:, :, 1].T) - pooled, factors)
        return max(float(excess), 0) * folds / (folds - 1)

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


def _sums_from_each_on(values: np.ndarray) -> np.ndarray:
    """With a 0 at the end."""
    return np.append(np.cumsum(values[::-1])[::-1], 0)


def micro_areas(
    scores: np.ndarray, members: np.ndarray, folds: Sequence[slice], weights: np.ndarray | None = None
) -> Measures:
    """The areas of one ranking of every pair of a row and a class."""

    def areas_of(fold: slice) -> tuple[float, float]:
        own = None if weights is None else np.repeat(weights[fold], scores.shape[1])
        return Thresholds.of(scores[fold].ravel(), members[fold].ravel(), own).areas()

    areas = np.array([areas_of(fold) for fold in folds])
    return {f"{name}_micro": mean_of_folds(values) for name, values in zip(AREAS, areas.T, strict=True)}


def error_reject_curve(
    confidence: np.ndarray, wrong: np.ndarray, weights: np.ndarray | None = None
) -> Points:
    """Reject rate and error rate, both as shares of all rows, as the least confident rows are rejected."""
    # Rounded relative to the largest, since costs and margins come in any unit.
    confidence = np.ldexp(confidence, -np.frexp(np.abs(confidence).max())[1]).round(12)
    if weights is None:
        levels, sizes = np.unique(confidence, return_counts=True)
        wrong_up_to = np.searchsorted(np.sort(confidence[wrong]), levels, "right")
        wrong_at = np.diff(wrong_up_to, prepend=0)
    else:
        level_of = np.unique(confidence, return_inverse=True)[1]
        sizes, wrong_at = np.bincount(level_of, weights), np.bincount(level_of, weights * wrong)
    rejected = np.append(0, np.cumsum(sizes))
    return rejected / rejected[-1], _sums_from_each_on(wrong_at) / rejected[-1]


def reliability(
    claimed: np.ndarray, happened: np.ndarray, weights: np.ndarray | None = None
) -> tuple[Points, np.ndarray]:
    """The mean claimed probability and the observed share in each occupied bin, and the bins' sizes.

    With weights, a size is the number of equal rows that would be as precise (Kish's).
    """
    weights = np.ones(len(claimed)) if weights is None else weights
    bins = np.minimum((claimed * RELIABILITY_BINS + 1e-9).astype(int), RELIABILITY_BINS - 1)
    totals = np.bincount(bins, weights)
    used = totals > 0
    means = [np.bincount(bins, values * weights)[used] / totals[used] for values in (claimed, happened)]
    return (means[0], means[1]), totals[used] ** 2 / np.bincount(bins, weights**2)[used]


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
