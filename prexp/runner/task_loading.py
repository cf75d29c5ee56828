"""Loads each data set of a sweep once, for all the jobs that read it in the same way."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace

from prexp import datasets
from prexp.config.building import Builder
from prexp.core import schema
from prexp.core.dataset import Dataset
from prexp.core.digests import canonical
from prexp.core.errors import UsageError
from prexp.core.failure import Failure
from prexp.core.memo import Memo
from prexp.fitting.task import Task
from prexp.tasks import task_type_of


class TaskLoader:
    def __init__(self, builder: Builder, memo: Memo, configs: Sequence[schema.JobConfig]) -> None:
        """`configs` are those of all the sweep's jobs."""
        self._builder, self._memo, self._configs = builder, memo, configs
        self._tasks: dict[Hashable, Task] = {}
        self._returned: dict[str, object] = {}

    def task(self, config: schema.JobConfig, raw: bool) -> Task:
        source, task_type = config.dataset, task_type_of(config)
        key = (source.model_dump_json(), task_type.name, raw, _split_columns(config))
        if key not in self._tasks:
            loader = self._loader(source) if isinstance(source, schema.LoaderData) else None
            wanted = datasets.Wanted(self._cost_columns(source), _split_columns(config))
            dataset = datasets.load(source, task_type.target_kind, raw, loader, wanted)
            alerts = (*dataset.alerts, *self._unequal_inputs(source, dataset))
            self._tasks[key] = task_type(replace(dataset, alerts=alerts), self._memo)
        return self._tasks[key]

    def _cost_columns(self, source: schema.DataConfig) -> tuple[str, ...]:
        """Of all the jobs on this data, so that a sweep over costs shares its fits."""
        names = [name for one in self._configs for name in one.cost.columns if one.dataset == source]
        return tuple(dict.fromkeys(names))

    def _unequal_inputs(self, source: schema.DataConfig, dataset: Dataset) -> list[str]:
        """A job gives in a sweep what it gives alone, so another job's splitter takes no input from it."""
        elsewhere = {name for one in self._configs for name in _split_columns(one) if one.dataset == source}
        return [
            f"'{column.name}' is an input here, but not in the jobs with splitter=column. "
            "To compare the splitters on equal inputs, add it to dataset.drop."
            for name in sorted(elsewhere)
            for column in datasets.columns_named(name, dataset.columns)
            if column.is_input
        ]

    def _loader(self, config: schema.LoaderData) -> Callable[[], object]:
        function, key = self._builder.function(config.part, "dataset"), canonical(config.part)

        def load() -> object:
            if key not in self._returned:
                try:
                    self._returned[key] = function()
                except Exception as error:
                    raise UsageError(f"dataset: its loader failed. {Failure.of(error).message}") from error
            return self._returned[key]

        return load


def _split_columns(config: schema.JobConfig) -> tuple[str, ...]:
    splitters = (config.splitter, getattr(config.selection, "splitter", None))
    return tuple(dict.fromkeys(one.column for one in splitters if isinstance(one, schema.ColumnSplitter)))
