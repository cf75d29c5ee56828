"""From a job's predictions to its record and files."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import yaml

from prexp.core.prediction import Prediction
from prexp.core.record import JobRecord
from prexp.fitting.recipe import Selection
from prexp.fitting.selection import choices, selection_displays
from prexp.reports.displays import Chart
from prexp.reports.files import rendered
from prexp.runner.jobs import Job
from prexp.store.predictions import prediction_files
from prexp.tasks.base import Assessment

# Past this, the folds of leave-one-out are only the rows of predictions.parquet over again.
_MOST_LEFT_OUT = 200


class Outcome(NamedTuple):
    record: JobRecord
    files: dict[str, bytes]


def failed(record: JobRecord, error: str) -> Outcome:
    return Outcome(
        record.model_copy(update={"status": "FAILED", "error": error[:1000]}), _config_file(record)
    )


def finished(job: Job, stub: JobRecord, predictions: Sequence[Prediction]) -> Outcome:
    own, *supervised = (job.work.task.assessment(job.work, job.judge, one) for one in predictions)
    measures = own.measures(job.metrics)
    for alone in supervised:
        measures["supervised_accuracy"] = alone.measures(["accuracy"])["accuracy"]
    displays, recipe, record = own.displays(), job.recipes[0], stub.model_copy()
    if isinstance(recipe, Selection):
        displays |= selection_displays(recipe, own.prediction)
        record.chosen = choices(recipe, own.prediction)
    record.metrics = {name: _number(measure.value) for name, measure in measures.items()}
    record.spreads = {
        name: spread for name, measure in measures.items() if (spread := measure.spread) is not None
    }
    if record.splits.method != "loo" or record.splits.count <= _MOST_LEFT_OUT:
        series = {
            name: one.folds
            for name, one in measures.items()
            if one.folds is not None and one.value == one.value
        }
        record.folds = {name: list(map(_number, folds.tolist())) for name, folds in series.items()}
    record.trivial = own.trivial()
    record.curves = {
        name: _outline(chart)
        for name in ("roc", "pr")
        if isinstance(chart := displays.get(f"{name}.png"), Chart)
    }
    record.local_files = [name for name, display in displays.items() if getattr(display, "shows_rows", False)]
    files = {name: rendered(display, job.work.memo) for name, display in displays.items()}
    return Outcome(record, {**files, **_config_file(record), **_prediction_files(own, job.rank)})


def _number(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _outline(chart: Chart) -> tuple[list[float], list[float]]:
    curve = chart.series[0].thinned(200)
    return curve.x.round(4).tolist(), curve.y.round(4).tolist()


def _config_file(record: JobRecord) -> dict[str, bytes]:
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    text = yaml.dump(
        record.config, Dumper=dumper, allow_unicode=True, sort_keys=False, default_flow_style=None
    )
    return {"config.yaml": text.encode()}


def _prediction_files(assessment: Assessment, rank: str) -> dict[str, bytes]:
    dataset, prediction = assessment.dataset, assessment.prediction
    columns = {
        "row": dataset.file_rows(prediction.rows),
        "split": prediction.splits,
        "truth": assessment.truth_column(),
        **assessment.work.task.answers(assessment.judge, prediction, dataset.classes),
    }
    if (losses := assessment.row_losses(rank)) is not None:
        columns["loss"] = np.asarray(losses, float)
    if dataset.groups is not None:
        columns["group"] = dataset.groups[prediction.rows]
    return prediction_files(pa.table(columns))
