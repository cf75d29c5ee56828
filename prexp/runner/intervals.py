"""A sweep with interval(): its jobs come in rounds, and each round's results guide the next."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from prexp.config.grids import is_selectable
from prexp.config.hydra_jobs import HydraJob
from prexp.config.overrides import Setting
from prexp.config.spaces import as_range
from prexp.config.specs import Spec, Study
from prexp.config.sweeping import check_count
from prexp.core import schema
from prexp.core.errors import UsageError
from prexp.core.record import JobRecord
from prexp.fitting.sampling import Point, Sampler


@dataclass
class _Arm:
    """One setting of the sweep's other keys, which gets a search of its own."""

    settings: Sequence[Setting]
    sampler: Sampler
    budget: int


class IntervalSearch:
    """`ends` are the study's own jobs, which have the ends of each interval and are never run."""

    def __init__(self, study: Study, ends: Sequence[Spec]) -> None:
        self._study = study
        arms: dict[str, _Arm] = {}
        for settings, spec in zip(study.settings(), ends, strict=True):
            others = repr([one for one in settings if not one.override.interval])
            if others not in arms:
                arms[others] = _arm(settings, spec.config)
        self._arms = list(arms.values())
        self.most_jobs = sum(arm.budget for arm in self._arms)
        check_count(self.most_jobs, "The sweep has", "jobs")
        self._asked: list[tuple[_Arm, Point]] = []
        self._told = 0

    @staticmethod
    def is_wanted(study: Study) -> bool:
        return any(one.override.interval for settings in study.settings() for one in settings)

    def next_round(self, ended: Mapping[int, JobRecord]) -> list[tuple[Spec, HydraJob]]:
        """`ended` has all the earlier jobs, by position. No jobs once the search is over."""
        for position, (arm, point) in enumerate(self._asked[self._told :], self._told):
            arm.sampler.tell(point, _loss(ended[position]))
        self._told = len(self._asked)
        for arm in self._arms:
            points = [arm.sampler.ask() for _ in range(arm.sampler.round_size)]
            self._asked += [(arm, point) for point in points if point]
        settings = [
            [one._replace(value=point.values.get(one.key, one.value)) for one in arm.settings]
            for arm, point in self._asked[self._told :]
        ]
        return self._study.jobs_at(settings, self._told)


def _arm(settings: Sequence[Setting], config: schema.JobConfig) -> _Arm:
    intervals = [one.override for one in settings if one.override.interval]
    if not intervals:  # its learner lacks the keys
        return _Arm(settings, Sampler([{}], 1, False, config.seed), 1)
    selection = config.selection
    if not isinstance(selection, schema.NoSelection):
        raise UsageError(
            f"{intervals[0].text}: under selection={selection.method}, only a list of values can be swept. "
            "To search inside each training part, use selection=tuned and selection.space."
        )
    if selection.budget is None:
        raise UsageError(f"{intervals[0].text} needs a number of jobs. Add it, as in selection.budget=20.")
    space = {one.key: as_range(one.interval or {}, one.text) for one in intervals}
    # Under other costs or on other data, a better figure is no sign of a better setting.
    are_rivals = all(map(is_selectable, space))
    learns = selection.search == "tpe" if selection.search else are_rivals
    return _Arm(settings, Sampler([space], selection.budget, learns, config.seed), selection.budget)


def _loss(record: JobRecord) -> float:
    if (value := record.metrics.get(record.rank)) is None:
        return math.nan
    return -value if record.rank in record.greater_is_better else value
