"""Jobs that differ only in their seed are repeats of one design, and are ranked as one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from prexp.comparison.names import Names
from prexp.core.record import JobRecord, SplitFacts
from prexp.core.settings import shown


@dataclass(frozen=True, eq=False)
class Entrant:
    """One job, or its repeats in the order of their seeds."""

    repeats: Sequence[JobRecord]
    names: Names

    @property
    def splits(self) -> tuple[str, ...]:
        """Entrants that agree in this have the same test rows in the same order."""
        return tuple(record.splits.digest for record in self.repeats)

    @property
    def facts(self) -> SplitFacts:
        """Those of all the distinct splits. Seeds that hold out other rows are a repeated holdout."""
        facts = self.repeats[0].splits
        return facts.model_copy(update={"count": facts.count * len(set(self.splits))})

    @property
    def seconds(self) -> float | None:
        """Of fitting and predicting, as a mean over the seeds. Records of format 1 have no times."""
        times = [seconds for one in self.repeats for seconds in (one.fit_seconds, one.predict_seconds)]
        return None if None in times else sum(filter(None, times)) / len(self.repeats)

    @cached_property
    def record(self) -> JobRecord:
        """For repeats: the first one's record, with the means of their figures and all of their folds."""
        first, *others = self.repeats
        if not others:
            return first
        varied = _without_seed(first)
        folds = {
            name: [value for one in self.repeats for value in one.folds[name]]
            for name in first.folds
            if all(name in one.folds for one in others)
        }
        means = {
            "name": self.names.of(varied) or f"{self.names.of_data(first)}, {len(self.repeats)} seeds",
            "varied": varied,
            "metrics": dict.fromkeys(first.metrics) | _means([one.metrics for one in self.repeats]),
            "spreads": _means([one.spreads for one in self.repeats]),
            "trivial": _means([one.trivial for one in self.repeats]),
            "folds": folds,
            "intervals": {},
            "overconfidence": np.mean([one.overconfidence for one in self.repeats]).item(),
        }
        return first.model_copy(update=means)


def entrants_of(records: Iterable[JobRecord], names: Names) -> list[Entrant]:
    """For jobs on one problem."""
    alike: dict[tuple[str, str], list[JobRecord]] = {}
    for record in records:
        alike.setdefault((record.data.digest, shown(_without_seed(record))), []).append(record)
    entrants = []
    for repeats in alike.values():
        if len({one.config["seed"] for one in repeats}) == len(repeats):
            entrants.append(Entrant(sorted(repeats, key=lambda one: one.config["seed"]), names))
        else:
            entrants += [Entrant([one], names) for one in repeats]
    return entrants


def _without_seed(record: JobRecord) -> dict[str, object]:
    return {key: value for key, value in record.varied.items() if key != "seed"}


def _means(figures: Sequence[Mapping[str, float | None]]) -> dict[str, float]:
    """Of those figures that every repeat has."""
    columns = {name: np.array([one.get(name) for one in figures], float) for name in figures[0]}
    return {name: float(values.mean()) for name, values in columns.items() if not np.isnan(values).any()}
