"""Where in the plane of two inputs each class is decided."""

import math

from prexp.fitting.task import Task
from prexp.metrics.assessment import (
    ClassAssessment,
)
from prexp.metrics.metric import CLASSIFICATION
from prexp.reports.displays import Chart, Regions, Series
from prexp.reports.plots import Displays, Plot, input_names, sample_of


def _regions(task: Task, assessment: ClassAssessment) -> Displays:
    dataset, grid, probed = task.dataset, task.probe, assessment.prediction.probe
    if grid is None or probed is None:
        return {}
    decisions, side = assessment.rule.decide(probed).final, math.isqrt(len(grid))
    sample = sample_of(len(dataset))
    points, truth = dataset.inputs.numbers[sample], dataset.targets[sample]
    series = [
        Series(name, points[truth == code, 0], points[truth == code, 1], "points")
        for code, name in enumerate(dataset.classes)
    ]
    (left, bottom), (right, top) = grid.numbers[0], grid.numbers[-1]
    cells = Regions(decisions.reshape(side, side), (left, right, bottom, top))
    x_label, y_label = input_names(dataset)
    chart = Chart(
        "Decision regions of the first split", x_label, y_label, series, regions=cells, shows_rows=True
    )
    return {"decision_regions.png": chart}


PLOTS = [Plot(_regions, (CLASSIFICATION,))]
