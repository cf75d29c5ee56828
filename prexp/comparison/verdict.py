"""The answer to "which is best?", for any set of finished jobs."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from prexp.comparison.across import Across, Ranks, across_data_sets, has_one_ranking_each
from prexp.comparison.evidence import Reader
from prexp.comparison.names import Names
from prexp.comparison.rankings import Question, Ranking, rankings
from prexp.comparison.sentences import on_baselines, on_rivals
from prexp.core.errors import listing
from prexp.core.record import JobRecord
from prexp.core.schema import RUNNING_KEYS
from prexp.core.settings import Naming, job_names, shown

__all__ = ["Ranks", "Verdict", "renamed", "verdict"]

_OPTIMISM = "The best row was chosen on its test data, so its figure is optimistic"


@dataclass(frozen=True)
class Verdict:
    records: Sequence[JobRecord]
    rankings: list[Ranking]
    names: Names
    remarks: list[str]  # on how the jobs were ranked, and what that leaves out
    across: Across | None = None

    @property
    def best_first(self) -> list[JobRecord]:
        """The first job of each ranking, then the second of each, and so on."""
        places = zip_longest(*(ranking.standings for ranking in self.rankings))
        return [one.record for place in places for one in place if one]

    @property
    def sentences(self) -> list[str]:
        """The whole verdict, with the answer first."""
        answers = self.across.sentences if self.across else _on_each(self.rankings)
        return [*on_baselines(self.rankings), *answers, *self.remarks]

    @property
    def ranks(self) -> Ranks | None:
        """The methods' mean ranks, where there are several data sets."""
        return self.across.ranks if self.across else None


def verdict(records: Sequence[JobRecord], read: Reader, question: Question) -> Verdict:
    """`read` gives columns of a job's predictions."""
    names = Names(records, question.aliases)
    if question.aliases:
        records = [record.model_copy(update={"name": names.aliased(record.name)}) for record in records]
    found = rankings(records, read, question, names)
    return Verdict(records, found, names, _remarks(found), across_data_sets(found, names))


def _on_each(found: Sequence[Ranking]) -> list[str]:
    return [
        f"{ranking.scope}: {sentence}" if ranking.scope else sentence
        for ranking in found
        if (sentence := on_rivals(ranking))
    ]


def _remarks(found: Sequence[Ranking]) -> list[str]:
    remarks = []
    firsts = [ranking.standings[0].record for ranking in found]
    problems = {one.data.problem for one in firsts}
    if len({(one.data.problem, one.cost_digest) for one in firsts}) > len(problems):
        remarks.append("Jobs charged under different costs are not ranked against each other.")
    if len({(one.data.problem, one.target) for one in firsts}) > len(problems):
        remarks.append("Jobs with different targets are not ranked against each other.")
    contested = [ranking for ranking in found if len(ranking.standings) > 1]
    metrics = list(dict.fromkeys(ranking.metric for ranking in contested))
    if len(metrics) > 1 and has_one_ranking_each(found):
        remarks.append(
            f"The data sets are ranked by different metrics ({listing(metrics)}). "
            "For one table and one verdict over them all, run: prexp compare --metric NAME"
        )
    if any(len(one.entrant.repeats) > 1 for ranking in found for one in ranking.standings):
        remarks.append(
            "Jobs that differ only in their seed are pooled as repeats: each figure is their mean."
        )
    if any(one.record.chosen for ranking in contested for one in ranking.standings):
        remarks.append(f"{_OPTIMISM}: a selection inside the folds covers only its own candidates.")
    elif contested:
        remarks.append(f"{_OPTIMISM}; selection=nested gives an honest one.")
    return remarks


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
    names = job_names(settings)
    if len({shown(setting) for setting in settings}) < len(settings):  # as when a run was repeated
        naming = Naming(settings)
        names = [naming.name(setting) for setting in settings]
    names = [name or record.name for name, record in zip(names, records, strict=True)]
    return [
        record.model_copy(
            update={
                "varied": setting,
                "name": name if names.count(name) == 1 else f"{name} ({record.id[:6]})",
            }
        )
        for record, setting, name in zip(records, settings, names, strict=True)
    ]
