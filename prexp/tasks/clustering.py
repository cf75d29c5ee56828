"""A cluster for each row. A target, if there is one, only judges the clusters."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from prexp.core import schema
from prexp.core.prediction import Prediction
from prexp.decisions import AnyRule
from prexp.fitting.fits import ClustererFit
from prexp.fitting.task import Columns, Task
from prexp.metrics.metric import CLUSTERING
from prexp.tasks.classification import labelled


class Clustering(Task):
    name = CLUSTERING
    target_kind = "reference"
    fit_type = ClustererFit
    supervised = False

    def baseline(self, rows: np.ndarray) -> np.ndarray:
        return np.zeros(1)

    def usual_rank(self, config: schema.JobConfig, gives_scores: bool) -> tuple[str, str | None]:
        return "adjusted_rand" if self.dataset.classes else "silhouette", None

    def truth_column(self, targets: np.ndarray) -> pa.Array:
        return labelled(targets, self.dataset.classes)

    @staticmethod
    def answers(prediction: Prediction, rule: AnyRule | None, classes: Sequence[str]) -> Columns:
        return Task.answers(prediction, rule, classes) | {"decision": prediction.scores[:, 0].astype(int)}
