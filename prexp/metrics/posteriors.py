"""How good posteriors are as probabilities."""

import numpy as np

from prexp.core.prediction import Prediction
from prexp.metrics.curves import Points
from prexp.metrics.measure import Measures, mean_of_rows

RELIABILITY_BINS = 10


def probability_measures(posteriors: np.ndarray, truth: np.ndarray, prediction: Prediction) -> Measures:
    """As scikit-learn defines them: the Brier score is halved for two classes."""
    of_truth = posteriors[np.arange(len(truth)), truth]
    squares = np.einsum("ij,ij->i", posteriors, posteriors) - 2 * of_truth + 1
    return {
        "log_loss": mean_of_rows(-np.log(np.maximum(of_truth, np.finfo(float).eps)), prediction),
        "brier": mean_of_rows(squares / (2 if posteriors.shape[1] == 2 else 1), prediction),
    }


def reliability(claimed: np.ndarray, happened: np.ndarray) -> tuple[Points, np.ndarray]:
    """The mean claimed probability and the observed share in each occupied bin, and the bins' sizes."""
    bins = np.minimum((claimed * RELIABILITY_BINS + 1e-9).astype(int), RELIABILITY_BINS - 1)
    sizes = np.bincount(bins)
    used = sizes > 0
    means = [np.bincount(bins, values)[used] / sizes[used] for values in (claimed, happened)]
    return (means[0], means[1]), sizes[used]
