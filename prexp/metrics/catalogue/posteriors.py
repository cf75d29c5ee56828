"""How good posteriors are as probabilities."""

import numpy as np

from prexp.core.prediction import Prediction
from prexp.metrics.assessment import ClassAssessment
from prexp.metrics.measure import Measures, mean_of_rows
from prexp.metrics.metric import CLASSIFICATION, NOT_NEGATIVE, STANDARD, Metric, one_of


def probability_measures(posteriors: np.ndarray, truth: np.ndarray, prediction: Prediction) -> Measures:
    """As scikit-learn defines them: the Brier score is halved for two classes."""
    of_truth = posteriors[np.arange(len(truth)), truth]
    squares = np.einsum("ij,ij->i", posteriors, posteriors) - 2 * of_truth + 1
    return {
        "log_loss": mean_of_rows(-np.log(np.maximum(of_truth, np.finfo(float).eps)), prediction),
        "brier": mean_of_rows(squares / (2 if posteriors.shape[1] == 2 else 1), prediction),
    }


def _probabilities(assessment: ClassAssessment) -> Measures:
    return probability_measures(assessment.decisions.scores, assessment.truth, assessment.prediction)


METRICS = [
    Metric(
        name,
        one_of(_probabilities, name),
        {CLASSIFICATION: STANDARD},
        bounds=NOT_NEGATIVE,
        needs="posteriors",
    )
    for name in ("log_loss", "brier")
]
