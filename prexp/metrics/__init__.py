"""The figures by which predictions are judged. One that is undefined is NaN, never 0.

A module in `catalogue` lists its metrics in `METRICS`, and nothing else need know of them.
"""

from functools import cache

from prexp.core.plugins import declared_in
from prexp.metrics.metric import Metric

__all__ = ["Metric", "class_metrics", "metrics_of"]


@cache
def metrics_of(task: str) -> dict[str, Metric]:
    """The built-in metrics of a task, by name."""
    catalogue: list[Metric] = declared_in("prexp.metrics.catalogue", "METRICS")
    return {metric.name: metric for metric in catalogue if task in metric.tasks}


@cache
def class_metrics(task: str, classes: tuple[str, ...]) -> dict[str, Metric]:
    """Those of each class or label, named as in `class/benign/recall`."""
    divisible = [metric for metric in metrics_of(task).values() if metric.of_class]
    each = [metric.for_class(label) for label in classes for metric in divisible]
    return {metric.name: metric for metric in each}
