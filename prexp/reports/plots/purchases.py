"""How often a policy buys each column."""

import numpy as np

from prexp.fitting.task import Task
from prexp.metrics.assessment import ClassAssessment
from prexp.metrics.metric import CLASSIFICATION
from prexp.reports.displays import Chart, Series, Table
from prexp.reports.plots import Displays, Plot

_MOST_DRAWN = 20


def _purchases(task: Task, assessment: ClassAssessment) -> Displays:
    prices, bought = assessment.costs.prices, assessment.prediction.bought
    if prices is None or bought is None or not prices.of_inputs.any():
        return {}
    shares = np.array([assessment.mean(turns > 0).value for turns in bought.T])
    each = prices.of_inputs
    order = [at for at in np.argsort(-shares, kind="stable").tolist() if each[at]]
    rows = [
        [prices.inputs[at], float(each[at]), float(shares[at]), float(each[at] * shares[at])] for at in order
    ]
    drawn = order[:_MOST_DRAWN]
    title = "How often each column is bought"
    if len(drawn) < len(order):
        title += f" (the first {len(drawn)} of {len(order)})"
    series = [
        Series("", np.full(2, place), np.array([0, shares[at]]), "bold") for place, at in enumerate(drawn)
    ]
    names = [f"{prices.inputs[at]} ({each[at]:g})" for at in drawn]
    return {
        "purchases.csv": Table(["column", "price", "share_bought", "spending"], rows),
        "purchases.png": Chart(title, "Column (price)", "Share of the rows", series, x_names=names),
    }


PLOTS = [Plot(_purchases, (CLASSIFICATION,))]
