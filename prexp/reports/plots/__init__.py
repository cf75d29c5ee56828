"""What each job shows. Each module here lists its own plots and tables in `PLOTS`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from prexp.core.dataset import Dataset
from prexp.core.plugins import declared_in
from prexp.fitting.task import Task
from prexp.metrics.assessment import Assessment
from prexp.reports.displays import Display

Displays = dict[str, Display]  # by the names of their files


@dataclass(frozen=True)
class Plot:
    # Takes the task and its kind of `Assessment`, and gives nothing where there is nothing to show.
    displays: Callable[[Task, Any], Displays]
    tasks: tuple[str, ...]


def displays_of(task: Task, assessment: Assessment) -> Displays:
    displays: Displays = {}
    for plot in _plots():
        if task.name in plot.tasks:
            displays |= plot.displays(task, assessment)
    return displays


@cache
def _plots() -> list[Plot]:
    return declared_in(__name__, "PLOTS")


def input_names(dataset: Dataset) -> list[str]:
    return [column.name for column in dataset.columns if column.is_input]


def sample_of(rows: int, most: int = 1500) -> np.ndarray:
    """Few enough positions to draw."""
    return np.sort(np.random.RandomState(0).permutation(rows)[:most])
