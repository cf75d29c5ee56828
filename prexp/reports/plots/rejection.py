"""How the errors fall as the least confident rows are rejected."""

import numpy as np

from prexp.core.prediction import REJECT
from prexp.fitting.task import Task
from prexp.metrics.assessment import ClassAssessment
from prexp.metrics.curves import error_reject_curve
from prexp.metrics.metric import CLASSIFICATION
from prexp.reports.displays import Chart, Series
from prexp.reports.plots import Displays, Plot


def _error_reject(task: Task, assessment: ClassAssessment) -> Displays:
    if assessment.prediction.kind == "hard":
        return {}
    truth, decisions = assessment.truth, assessment.decisions
    rejected = decisions.final == REJECT
    wrong = ~rejected & (decisions.final != truth)
    curve = error_reject_curve(decisions.confidence, decisions.forced != truth, assessment.weights)
    reached = np.array([[assessment.mean(rejected).value], [assessment.mean(wrong).value]])
    series = [
        Series("least confident first", *curve).thinned(),
        Series("this job's rule", reached[0], reached[1], "markers"),
    ]
    return {"error_reject.png": Chart("Errors against rejects", "Reject rate", "Error rate", series)}


PLOTS = [Plot(_error_reject, (CLASSIFICATION,))]
