"""What differs between classification, multi-label classification, regression, clustering and reading."""

from prexp.core.errors import UsageError
from prexp.core.schema import JobConfig
from prexp.core.schema.line_keys import Cutting
from prexp.datasets import has_several_targets
from prexp.fitting.task import Task
from prexp.tasks.classification import Classification
from prexp.tasks.clustering import Clustering
from prexp.tasks.multilabel import MultiLabel
from prexp.tasks.reading import Reading
from prexp.tasks.regression import Regression


def task_type_of(config: JobConfig) -> type[Task]:
    if isinstance(config.dataset, Cutting):
        if config.classifier is None or config.metric.unit == "group":
            raise UsageError(
                "Lines of text are read by a classifier, and judged line by line. "
                "Choose a classifier, and leave metric.unit as it is."
            )
        return Reading
    if config.classifier is not None:
        return MultiLabel if has_several_targets(config.dataset) else Classification
    return Regression if config.regressor is not None else Clustering
