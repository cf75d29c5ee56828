"""The clusters of the first split."""

import numpy as np

from prexp.core import schema
from prexp.core.dataset import Inputs
from prexp.features.encoder import Encoder
from prexp.fitting.task import Task
from prexp.metrics.assessment import Assessment
from prexp.metrics.metric import CLUSTERING
from prexp.reports.displays import Chart, Counts, Series
from prexp.reports.plots import Displays, Plot, sample_of


def _clusters(task: Task, assessment: Assessment) -> Displays:
    first = assessment.prediction.slices[0]
    found, clusters = np.unique(assessment.values[first].astype(int), return_inverse=True)
    sample = sample_of(len(clusters))
    x, y = _plane(task.dataset.inputs.take(assessment.prediction.rows[first][sample])).T
    members = [clusters[sample] == place for place in range(len(found))]
    series = [
        Series(f"cluster {name}", x[rows], y[rows], "points")
        for name, rows in zip(found, members, strict=True)
    ]
    displays: Displays = {
        "clusters.png": Chart(
            "Clusters", "First principal axis", "Second principal axis", series, shows_rows=True
        )
    }
    if classes := task.dataset.classes:
        truth, counts = assessment.truth[first], np.zeros((len(classes), len(found)), int)
        np.add.at(counts, (truth[truth >= 0], clusters[truth >= 0]), 1)
        matrix = Counts("Classes and clusters", "Truth", "Cluster", classes, tuple(map(str, found)), counts)
        displays |= {"confusion_matrix.png": matrix, "confusion_matrix.csv": matrix.table()}
    return displays


def _plane(inputs: Inputs) -> np.ndarray:
    from sklearn.decomposition import PCA

    features = Encoder(schema.Encoding(), inputs).transform(inputs)
    # The solver for sparse data finds fewer axes than the data has.
    most = min(features.shape) if isinstance(features, np.ndarray) else min(features.shape) - 1
    axes = min(2, most)
    with np.errstate(invalid="ignore", divide="ignore"):
        plane = PCA(axes, random_state=0).fit_transform(features) if axes else np.zeros((len(inputs), 0))
    return np.pad(plane, ((0, 0), (0, 2 - axes)))


PLOTS = [Plot(_clusters, (CLUSTERING,))]
