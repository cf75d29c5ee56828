"""How good posteriors are as probabilities."""

import math
from dataclasses import replace

import numpy as np

from prexp.metrics.assessment import ClassAssessment
from prexp.metrics.influence import Influence
from prexp.metrics.metric import CLASSIFICATION, NOT_NEGATIVE, STANDARD, Metric


def _losses(assessment: ClassAssessment) -> dict[str, np.ndarray]:
    """As scikit-learn defines them: the Brier score is halved for two classes."""
    posteriors, truth = assessment.decisions.scores, assessment.truth
    of_truth = posteriors[np.arange(len(truth)), truth]
    squares = np.einsum("ij,ij->i", posteriors, posteriors) - 2 * of_truth + 1
    return {
        "log_loss": -np.log(np.maximum(of_truth, np.finfo(float).eps)),
        "brier": squares / (2 if posteriors.shape[1] == 2 else 1),
    }


def _mean_loss(name: str, of_a_mistake: float) -> Metric:
    def influence(assessment: ClassAssessment) -> Influence:
        mean = Influence.of_mean(assessment.once(_losses)[name], assessment.shares, most=of_a_mistake)
        return replace(mean, bounds=NOT_NEGATIVE, is_smooth=True)

    return Metric(
        name,
        lambda assessment: assessment.mean(assessment.once(_losses)[name]),
        {CLASSIFICATION: STANDARD},
        bounds=NOT_NEGATIVE,
        needs="posteriors",
        influence=influence,
    )


# A sample with no mistake may have missed one, which is taken to give the truth a posterior of 5%.
METRICS = [_mean_loss("log_loss", -math.log(0.05)), _mean_loss("brier", 0.95**2)]
