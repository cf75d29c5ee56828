"""A number for each row."""

from functools import cached_property

from prexp.core import schema
from prexp.core.dataset import Inputs
from prexp.fitting.fits import RegressorFit
from prexp.fitting.task import Task
from prexp.metrics.metric import REGRESSION
from prexp.tasks.probes import number_grid


class Regression(Task):
    name = REGRESSION
    target_kind = "values"
    fit_type = RegressorFit

    def usual_rank(self, config: schema.JobConfig, gives_scores: bool) -> tuple[str, str | None]:
        return "rmse", None

    @cached_property
    def probe(self) -> Inputs | None:
        return number_grid(self.dataset, 1, 300)
