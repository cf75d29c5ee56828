"""The answer to "which is best?", for any set of finished jobs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from prexp.comparison.across import Across, Ranks, across_data_sets
from prexp.comparison.evidence import Reader
from prexp.comparison.rankings import Question, Ranking, rankings
from prexp.comparison.sentences import on_baselines, on_rivals, scope_of
from prexp.core.record import JobRecord
from prexp.core.schema import RUNNING_KEYS
from prexp.core.settings import setting_name, shown

__all__ = ["Ranks", "Verdict", "renamed", "verdict"]

_OPTIMISM = (
    "The best row was chosen on its test data, so its figure is optimistic; "
    "selection=nested gives an honest one."
)


@dataclass(frozen=True)
class Verdict:
    records: Sequence[JobRecord]
    rankings: list[Ranking]
    sentences: list[str]
    across: Across | None = None

    @property
    def ranks(self) -> Ranks | None:
        """The methods' mean ranks, where there are several data sets."""
        return self.across.ranks if self.across else None


def verdict(records: Sequence[JobRecord], read: Reader, question: Question) -> Verdict:
    """`read` gives columns of a job's predictions."""
    found = rankings(records, read, question)
    across = across_data_sets(found)
    sentences = on_baselines(found)
    firsts = [ranking.standings[0].record for ranking in found]
    problems = {one.data.problem for one in firsts}
    if len({(one.data.problem, one.cost_digest) for one in firsts}) > len(problems):
        sentences.append("Jobs charged under different costs are not ranked against each other.")
    if len({(one.data.problem, one.target) for one in firsts}) > len(problems):
        sentences.append("Jobs with different targets are not ranked against each other.")
    sentences += across.sentences if across else _on_each(found)
    if any(len(one.entrant.repeats) > 1 for ranking in found for one in ranking.standings):
        sentences.append(
            "Jobs that differ only in their seed are pooled as repeats: each figure is their mean."
        )
    if any(len(ranking.standings) > 1 for ranking in found):
        sentences.append(_OPTIMISM)
    return Verdict(records, found, sentences, across)


def _on_each(found: Sequence[Ranking]) -> list[str]:
    return [
        sentence if len(found) == 1 else f"{scope_of(ranking, found)}: {sentence}"
        for ranking in found
        if (sentence := on_rivals(ranking))
    ]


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
