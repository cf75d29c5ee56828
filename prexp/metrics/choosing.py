"""Finds the metrics that a config names."""

from collections.abc import Callable, Mapping, Sequence

from prexp.core import schema
from prexp.core.dataset import Dataset
from prexp.core.errors import UsageError, suggestion
from prexp.metrics import class_metrics, metrics_of
from prexp.metrics.metric import MINIMAL as SETS
from prexp.metrics.metric import Metric
from prexp.metrics.own import own_metric


class MetricChoice:
    """The metrics that one task has on one data set. A user's own wins over a built-in one of its name."""

    def __init__(
        self,
        task: str,
        dataset: Dataset,
        custom: Mapping[str, schema.CustomMetric],
        functions: Mapping[str, Callable[..., float]],
    ) -> None:
        self._task, self._dataset = task, dataset
        self._own = {name: own_metric(name, custom[name], functions[name], dataset) for name in custom}
        self._known = metrics_of(task) | self._own

    def find(self, name: str, key: str) -> Metric:
        """A metric to rank by. `key` is the config path to name in a message."""
        metric = self._named(name, key)
        metric.check_ranks(key)
        return metric

    def _named(self, name: str, key: str, also: Sequence[str] = ()) -> Metric:
        """`also` is what else the name might have meant."""
        if metric := self._known.get(name) or class_metrics(self._task, self._dataset.classes).get(name):
            return metric
        raise UsageError(
            f"{key}: {self._task} has no metric '{name}'. {suggestion(name, [*also, *self._known])}"
        )

    def with_all_else(self, names: Sequence[str], rank: Metric) -> tuple[Metric, ...]:
        """Those named, singly or by their set; the one that ranks; the user's own; and the count of rows."""
        chosen: list[Metric] = []
        for name in names:
            chosen += self._set(name) if name in SETS else [self._named(name, "metric", SETS)]
        chosen += [rank, *self._own.values(), self._known["test_rows"]]
        return tuple({metric.name: metric for metric in chosen}.values())

    def _set(self, name: str) -> list[Metric]:
        offered = list(metrics_of(self._task).values())
        if name == "full":
            offered += class_metrics(self._task, self._dataset.classes).values()
        return [
            metric
            for metric in offered
            if name in metric.tasks[self._task] and (metric.suits is None or metric.suits(self._dataset))
        ]
