"""What differs between classification, multi-label classification, regression and clustering."""

from prexp.core.schema import JobConfig
from prexp.datasets import has_several_targets
from prexp.evaluation.tasks.base import Task
from prexp.evaluation.tasks.classification import Classification
from prexp.evaluation.tasks.clustering import Clustering
from prexp.evaluation.tasks.multilabel import MultiLabel
from prexp.evaluation.tasks.regression import Regression


def task_of(config: JobConfig) -> Task:
    if config.classifier is not None:
        return MultiLabel() if has_several_targets(config.dataset) else Classification()
    return Regression() if config.regressor is not None else Clustering()
