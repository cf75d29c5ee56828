"""What differs between classification, multi-label classification, regression and clustering."""

from prexp.core.schema import JobConfig
from prexp.datasets import has_several_targets
from prexp.fitting.task import Task
from prexp.tasks.classification import Classification
from prexp.tasks.clustering import Clustering
from prexp.tasks.multilabel import MultiLabel
from prexp.tasks.regression import Regression


def task_type_of(config: JobConfig) -> type[Task]:
    if config.classifier is not None:
        return MultiLabel if has_several_targets(config.dataset) else Classification
    return Regression if config.regressor is not None else Clustering
