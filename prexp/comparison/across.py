"""The same methods on several data sets: Friedman's test, and then Wilcoxon's with Holm's adjustment."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from prexp.comparison.names import Names
from prexp.comparison.rankings import Ranking, Standing
from prexp.comparison.sentences import MOST_NAMED, outcomes_in_words
from prexp.comparison.significance import LEVEL, holm
from prexp.core.errors import listing


@dataclass(frozen=True)
class Ranks:
    """The methods' mean ranks over several data sets, as a critical-difference diagram shows them."""

    names: list[str]
    mean_ranks: list[float]  # ascending
    critical_difference: float  # Nemenyi's, by which the pictures of earlier releases join methods
    # For each method, the last place up to which no pair differs by Wilcoxon's test.
    alike_up_to: tuple[int, ...] = ()


@dataclass(frozen=True)
class Across:
    """A standing for each data set and method, and what they show."""

    rankings: Sequence[Ranking]  # one for each data set
    standings: list[list[Standing]]  # a row for each data set, and a column for each of `ranks.names`
    ranks: Ranks
    sentences: list[str]


def across_data_sets(found: Sequence[Ranking], names: Names) -> Across | None:
    """Where each data set has one ranking, by one metric, and among the same methods."""
    if not has_one_ranking_each(found) or len({ranking.metric for ranking in found}) > 1:
        return None
    # A key that is fixed within each data set, such as its target or its costs, is no part of a method.
    keys: set[str] = set()
    for ranking in found:
        keys |= {key for one in ranking.standings for key in one.record.varied} - set(ranking.common)

    def method_of(standing: Standing) -> str:
        return names.of({key: value for key, value in standing.record.varied.items() if key in keys})

    rows = [{method_of(one): one for one in ranking.standings} for ranking in found]
    methods = [method for method in rows[0] if all(method in row for row in rows)]
    if len(methods) < 2 or any(len(row) < len(one.standings) for row, one in zip(rows, found, strict=True)):
        return None
    figures = np.array([[row[method].value for method in methods] for row in rows])
    losses = -figures if found[0].metric in found[0].standings[0].record.greater_is_better else figures
    controls = [method_of(ranking.control) for ranking in found if ranking.control]
    control = next((method for method in controls if method in methods), None)
    sentences, ranks = compare_methods(methods, losses.round(12), control)
    if left_out := {method for row in rows for method in row} - set(methods):
        sentences.append(
            f"Left out of that, for want of some data sets: {listing(sorted(left_out), MOST_NAMED)}."
        )
    sentences += _taken_singly(found)
    return Across(found, [[row[method] for method in ranks.names] for row in rows], ranks, sentences)


def has_one_ranking_each(found: Sequence[Ranking]) -> bool:
    """Whether there are several data sets, and no two rankings are of the same."""
    firsts = [ranking.standings[0].record for ranking in found]
    return len({(first.data.name, first.data.problem) for first in firsts}) == len(found) > 1


def _taken_singly(found: Sequence[Ranking]) -> list[str]:
    won: dict[str, list[str]] = {}
    for ranking in found:
        if ranking.winner:
            won.setdefault(ranking.winner.name, []).append(ranking.scope)
    parts = [f"{method} is clearly the best on {listing(where, MOST_NAMED)}" for method, where in won.items()]
    return [f"Taking each data set alone, {'; '.join(parts)}."] if parts else []


def compare_methods(
    methods: Sequence[str], losses: np.ndarray, control: str | None = None
) -> tuple[list[str], Ranks]:
    """`losses` has a row for each data set."""
    from scipy import stats

    count, width = losses.shape
    mean_ranks = stats.rankdata(losses, axis=1).mean(axis=0)
    order = np.argsort(mean_ranks, kind="stable")
    names, losses = [methods[place] for place in order], losses[:, order]
    pairs = list(combinations(range(width), 2))
    if control is not None:
        pairs = [pair for pair in pairs if names.index(control) in pair]
    overall = _wilcoxon(losses[:, 0] - losses[:, 1])
    evidence = f"Wilcoxon's test, p = {overall:.2g}"
    if width > 2:
        overall = stats.friedmanchisquare(*losses.T).pvalue if np.ptp(losses, axis=1).any() else 1.0
        evidence = f"Friedman's test, p = {overall:.2g}"
    # Wilcoxon's p is least, at 2 / 2**count, where one method is ahead on every data set.
    needed = math.floor(math.log2(2 * len(pairs) / LEVEL)) + 1
    beats = np.zeros((width, width), bool)
    if overall < LEVEL and count >= needed:
        beats = _beats(losses, pairs)
    if overall < LEVEL and width > 2:
        evidence += ", then Wilcoxon's with Holm's adjustment"
    sentences = [f"Over {count} data sets, {_outcome(names, beats, control)} ({evidence})."]
    if count < needed:
        sentences.append(f"It takes at least {needed} data sets to tell any two of these methods apart.")
    quantile = stats.studentized_range.ppf(1 - LEVEL, width, np.inf)
    critical = float(quantile * np.sqrt(width * (width + 1) / (12 * count)))
    return sentences, Ranks(names, mean_ranks[order].tolist(), critical, _alike_up_to(beats | beats.T))


def _wilcoxon(gaps: np.ndarray) -> float:
    from scipy import stats

    return float(stats.wilcoxon(gaps[gaps != 0].round(12)).pvalue) if np.count_nonzero(gaps) > 1 else 1.0


def _beats(losses: np.ndarray, pairs: Sequence[tuple[int, int]]) -> np.ndarray:
    """Whether the method of each row is significantly better than that of each column."""
    from scipy import stats

    gaps = [losses[:, second] - losses[:, first] for first, second in pairs]
    beats = np.zeros((losses.shape[1],) * 2, bool)
    for pair, gap, p in zip(pairs, gaps, holm(np.array([_wilcoxon(gap) for gap in gaps])), strict=True):
        gains = gap[gap != 0]
        first_is_ahead = np.sign(gains) @ stats.rankdata(np.abs(gains)) > 0
        beats[pair if first_is_ahead else pair[::-1]] = p < LEVEL
    return beats


def _outcome(names: Sequence[str], beats: np.ndarray, control: str | None) -> str:
    def named(chosen: np.ndarray) -> list[str]:
        return [names[place] for place in np.flatnonzero(chosen).tolist()]

    if control is not None:
        place = names.index(control)
        close = [name for name in named(~beats[place] & ~beats[:, place]) if name != control]
        return f"against {control}: {outcomes_in_words(named(beats[:, place]), named(beats[place]), close)}"
    if winners := named(beats.sum(axis=1) == len(names) - 1):
        return f"{winners[0]} wins"
    # Down to the last method that the first does not beat, so that the set follows the ranks.
    contenders = names[: np.flatnonzero(~beats[0])[-1] + 1]
    return (
        f"there is no clear winner: {names[0]} ranks first, "
        f"but the best may be any of {listing(contenders, MOST_NAMED)}"
    )


def _alike_up_to(differs: np.ndarray) -> tuple[int, ...]:
    ends = []
    for first in range(len(differs)):
        last = first
        while last + 1 < len(differs) and not differs[first : last + 1, last + 1].any():
            last += 1
        ends.append(last)
    return tuple(ends)
