"""The images that a classifier got most confidently wrong."""

import numpy as np

from prexp.core.prediction import REJECT
from prexp.fitting.task import Task
from prexp.metrics.assessment import ClassAssessment
from prexp.metrics.metric import CLASSIFICATION
from prexp.reports.displays import Gallery
from prexp.reports.fonts import shortened_apart
from prexp.reports.plots import Displays, Plot

_MISTAKES = 24


def _mistakes(task: Task, assessment: ClassAssessment) -> Displays:
    dataset, rows, decisions = task.dataset, assessment.prediction.rows, assessment.decisions
    if not dataset.inputs.image_shape:
        return {}
    wrong = np.flatnonzero((decisions.final != dataset.targets[rows]) & (decisions.final != REJECT))
    wrong = wrong[np.argsort(-decisions.confidence[wrong], kind="stable")]
    worst = wrong[np.sort(np.unique(rows[wrong], return_index=True)[1])][:_MISTAKES]
    if not len(worst):
        return {}
    names, shown = shortened_apart(dataset.classes, 11), rows[worst]
    captions = [
        f"row {row}: {names[truth]}\ntaken for {names[decision]}"
        for row, truth, decision in zip(
            dataset.file_rows(shown), dataset.targets[shown], decisions.final[worst], strict=True
        )
    ]
    images = dataset.inputs.numbers[shown].reshape(-1, *dataset.inputs.image_shape)
    return {"mistakes.png": Gallery("The most confident mistakes", images, captions)}


PLOTS = [Plot(_mistakes, (CLASSIFICATION,))]
