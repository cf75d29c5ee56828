"""A regressor's predictions against the truth."""

import numpy as np

from prexp.fitting.task import Task
from prexp.metrics.assessment import Assessment
from prexp.metrics.metric import REGRESSION
from prexp.reports.displays import Chart, Series
from prexp.reports.plots import Displays, Plot, input_names, sample_of


def _fit_and_residuals(task: Task, assessment: Assessment) -> Displays:
    sample = sample_of(len(assessment.truth))
    truth, values = assessment.truth[sample], assessment.values[sample]
    ends, span = np.array([truth.min(), truth.max()]), np.array([values.min(), values.max()])
    fit = [Series("test rows", truth, values, "points"), Series("perfect", ends, ends, "guide")]
    residuals = [
        Series("test rows", values, truth - values, "points"),
        Series("", span, np.zeros(2), "guide"),
    ]
    return {
        "fit.png": Chart("Predicted against true", "Truth", "Prediction", fit),
        "residuals.png": Chart("Residuals", "Prediction", "Truth − prediction", residuals),
    }


def _curve(task: Task, assessment: Assessment) -> Displays:
    grid, probed = task.probe, assessment.prediction.probe
    if grid is None or probed is None:
        return {}
    sample = sample_of(len(assessment.truth))
    x, truth = task.dataset.inputs.numbers[assessment.prediction.rows[sample], 0], assessment.truth[sample]
    # A wild polynomial must not flatten the data.
    middle, fitted = (truth.min() + truth.max()) / 2, probed.scores[:, 0]
    curve = np.where(np.abs(fitted - middle) <= np.ptp(truth), fitted, np.nan)
    series = [Series("rows", x, truth, "points"), Series("first split's fit", grid.numbers[:, 0], curve)]
    return {
        "curve.png": Chart("Fitted curve", input_names(task.dataset)[0], "Target", series, shows_rows=True)
    }


PLOTS = [Plot(_fit_and_residuals, (REGRESSION,)), Plot(_curve, (REGRESSION,))]
