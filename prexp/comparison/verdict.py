"""The answer to "which is best?", for any set of finished jobs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from prexp.comparison.rankings import Losses, Ranking, rankings
from prexp.comparison.significance import LEVEL
from prexp.core.errors import listing
from prexp.core.record import JobRecord
from prexp.core.schema import RUNNING_KEYS
from prexp.core.settings import setting_name, shown

_OPTIMISM = (
    "The best row was chosen on its test data, so its figure is optimistic; "
    "selection=nested gives an honest one."
)


@dataclass(frozen=True)
class Ranks:
    """The methods' mean ranks over several data sets, as a critical-difference diagram shows them."""

    names: list[str]
    mean_ranks: list[float]  # ascending
    critical_difference: float


@dataclass(frozen=True)
class Verdict:
    records: Sequence[JobRecord]
    rankings: list[Ranking]
    sentences: list[str]
    ranks: Ranks | None = None


def verdict(records: Sequence[JobRecord], losses: Losses, metric: str | None = None) -> Verdict:
    by_id = {record.id: record for record in records}
    cached = lru_cache(maxsize=4)(lambda key: losses(by_id[key]))
    found = rankings(records, lambda record: cached(record.id), metric)
    sentences = [
        ranking.sentence if len(found) == 1 else f"{_scope(ranking, found)}: {ranking.sentence}"
        for ranking in found
        if ranking.sentence
    ]
    if any(len(ranking.standings) > 1 for ranking in found):
        sentences.append(_OPTIMISM)
    firsts = [ranking.standings[0].record for ranking in found]
    if len({(one.data.problem, one.cost_digest) for one in firsts}) > len(
        {one.data.problem for one in firsts}
    ):
        sentences.insert(0, "Jobs charged under different costs are not ranked against each other.")
    overall, ranks = _across_data_sets(found)
    return Verdict(records, found, overall + sentences, ranks)


def _scope(ranking: Ranking, everyone: Sequence[Ranking]) -> str:
    """The settings that the ranking's jobs have in common."""
    first, *others = (standing.record for standing in ranking.standings)
    common = {
        key: value
        for key, value in first.varied.items()
        if all(key in other.varied and other.varied[key] == value for other in others)
    }
    return setting_name(common) or f"Group {everyone.index(ranking) + 1}"


def _across_data_sets(found: Sequence[Ranking]) -> tuple[list[str], Ranks | None]:
    """Where each data set has one ranking, among the same methods."""
    data = {(one.standings[0].record.data.name, one.standings[0].record.data.problem) for one in found}
    rows = [
        {
            setting_name(
                {key: value for key, value in one.record.varied.items() if not key.startswith("dataset")}
            ): (-one.value if ranking.metric in one.record.greater_is_better else one.value)
            for one in ranking.standings
        }
        for ranking in found
    ]
    if len(found) < 2 or len(data) < len(found) or len({ranking.metric for ranking in found}) > 1:
        return [], None
    methods = [method for method in rows[0] if all(method in row for row in rows)]
    if len(methods) < 2 or any(len(row) < len(one.standings) for row, one in zip(rows, found, strict=True)):
        return [], None
    return compare_methods(methods, np.array([[row[method] for method in methods] for row in rows]).round(12))


def compare_methods(methods: Sequence[str], losses: np.ndarray) -> tuple[list[str], Ranks]:
    """`losses` has a row for each data set. Wilcoxon for two methods; else Friedman, then Nemenyi."""
    from scipy import stats

    count, width = losses.shape
    mean_ranks = stats.rankdata(losses, axis=1).mean(axis=0)
    order = np.argsort(mean_ranks, kind="stable")
    critical = stats.studentized_range.ppf(1 - LEVEL, width, np.inf) * np.sqrt(
        width * (width + 1) / (12 * count)
    )
    ranks = Ranks([methods[place] for place in order], mean_ranks[order].tolist(), float(critical))
    name, test = ("Wilcoxon's", stats.wilcoxon) if width == 2 else ("Friedman's", stats.friedmanchisquare)
    p = test(*losses.T).pvalue if np.ptp(losses, axis=1).any() else 1.0
    close = [methods[place] for place in order[1:] if mean_ranks[place] - mean_ranks[order[0]] < critical]
    best = ranks.names[0]
    if width == 2:
        gains = losses[:, 1] - losses[:, 0]
        best = methods[int(np.sign(gains) @ stats.rankdata(np.abs(gains)) < 0)]
    opening, evidence = f"Over {count} data sets", f"{name} test, p = {p:.2g}"
    if p >= LEVEL:
        return [f"{opening} there is no clear winner ({evidence}); {best} ranks first."], ranks
    if close and width > 2:
        return [
            f"{opening} the methods differ ({evidence}), but there is no clear winner: {best} ranks first, "
            f"within Nemenyi's critical difference of {listing(close, 4)}."
        ], ranks
    return [f"{opening}, {best} wins ({evidence})."], ranks


def renamed(records: Sequence[JobRecord]) -> list[JobRecord]:
    """Jobs of several sweeps, named after what differs among them."""
    params = [record.params() for record in records]

    def differs(key: str, own: dict[str, Any]) -> bool:
        group = key.partition(".")[0]
        peers = [other for other in params if key == group or other.get(group) == own.get(group)]
        return group not in (*RUNNING_KEYS, "experiment") and any(
            shown(other.get(key)) != shown(own[key]) for other in peers
        )

    settings = [{key: own[key] for key in sorted(own) if differs(key, own)} for own in params]
    names = [setting_name(setting) or record.name for setting, record in zip(settings, records, strict=True)]
    return [
        record.model_copy(
            update={
                "varied": setting,
                "name": name if names.count(name) == 1 else f"{name} ({record.id[:6]})",
            }
        )
        for record, setting, name in zip(records, settings, names, strict=True)
    ]
