"""An invocation's jobs, planned a round at a time. Only a sweep with interval() has more than one."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from prexp.config.hydra_jobs import HydraJob, job_environment
from prexp.config.specs import Spec, Study
from prexp.core.memo import Memo
from prexp.core.record import JobRecord
from prexp.runner.finishing import Outcome
from prexp.runner.intervals import IntervalSearch
from prexp.runner.jobs import Planner
from prexp.runner.output_dirs import OutputDirs
from prexp.runner.plan import Plan
from prexp.runner.resuming import finished_before
from prexp.store.outputs import Outputs


class Round(NamedTuple):
    to_run: list[int]  # positions
    earlier: dict[int, Outcome]  # of the jobs that resume=true skips
    output_dirs: OutputDirs


class Rounds:
    """Its lists and its plan grow with each round."""

    def __init__(self, study: Study, specs: Sequence[Spec], memo: Memo) -> None:
        self._sweep, self._planner = study.id, Planner.of(specs, memo)
        self._variables = _common([spec.variables for spec in specs])
        self._search = IntervalSearch(study, specs) if IntervalSearch.is_wanted(study) else None
        self.most_jobs = self._search.most_jobs if self._search else len(specs)
        self.plan = Plan([], [])
        self.specs: list[Spec] = []
        self.hydra_jobs: list[HydraJob] = []
        self.recorded: list[dict[str, object]] = []
        if self._search:
            self._extend(Plan([], []), specs)  # to refuse an interval whose ends cannot be run
        self._add(
            self._search.next_round({}) if self._search else list(zip(specs, study.hydra_jobs(), strict=True))
        )

    def next(self, ended: Mapping[int, JobRecord], outputs: Outputs, has_callbacks: bool) -> Round | None:
        """`ended` has the jobs of all the earlier rounds, by position."""
        if ended and self._search:
            self._add(self._search.next_round(ended))
        positions = range(len(self.plan.jobs), len(self.specs))
        if not positions:
            return None
        output_dirs = OutputDirs(self.hydra_jobs, has_callbacks)
        self._extend(self.plan, self.specs[positions.start :])
        resumed = [
            self.plan.records[position] for position in positions if self.specs[position].config.resume
        ]
        earlier = finished_before(resumed, outputs)
        to_run = [position for position in positions if position not in earlier]
        self.plan.check_disk(to_run)
        return Round(to_run, earlier, output_dirs)

    def _add(self, jobs: Sequence[tuple[Spec, HydraJob]]) -> None:
        for spec, hydra_job in jobs:
            self.specs.append(spec)
            self.recorded.append(spec.recorded)
            self.hydra_jobs.append(hydra_job)

    def _extend(self, plan: Plan, specs: Sequence[Spec]) -> None:
        with job_environment(self._variables):
            plan.extend(self._planner, specs, self._sweep)


def _common(variables: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """The variables that every job has, which already hold while the data is loaded."""
    return {
        name: value
        for name, value in variables[0].items()
        if all(one.get(name) == value for one in variables)
    }
