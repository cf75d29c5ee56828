import numpy as np
from hypothesis import strategies as st

from prexp.core.prediction import Prediction
from prexp.metrics import metrics_of

randoms = st.integers(0, 2**31).map(np.random.RandomState)


def prediction_of(scores, kind="posterior", sizes=None, shares=None):
    scores = np.array(scores, float)
    rows, columns = scores.shape
    sizes = np.array(sizes or [rows])
    shares = np.full((len(sizes), columns), 1 / columns) if shares is None else np.atleast_2d(shares)
    return Prediction(np.arange(rows), sizes, scores, kind, shares, ({},) * len(sizes))


def blobs(seed=0, sizes=(50, 35, 25), width=4, apart=1.5):
    """Overlapping classes, each with a covariance of its own, in a random order."""
    random = np.random.RandomState(seed)
    y = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    mixing = np.eye(width) + 0.4 * random.randn(len(sizes), width, width) / np.sqrt(width)
    noise = np.einsum("ij,ijk->ik", random.randn(len(y), width), mixing[y])
    return noise + apart * random.randn(len(sizes), width)[y], y


def measured(assessment, name):
    """A built-in metric's value, for what the `assessed` fixture gives."""
    return metrics_of(assessment.job.task.name)[name](assessment).value
