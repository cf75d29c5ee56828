"""A job's figures, and the table of test rows from which they can be tested again."""

import math
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from prexp.core.record import JobRecord
from prexp.metrics import metrics_of
from prexp.metrics.assessment import Assessment
from prexp.runner.jobs import Job

# Past this, splits that are tested by their rows are only the rows of predictions.parquet over again.
_MOST_LEFT_OUT = 200


def add_measures(
    record: JobRecord, job: Job, assessment: Assessment, supervised: Sequence[Assessment]
) -> None:
    """`supervised` is a semi-supervised job's other assessment, of a fit to the labelled rows alone."""
    measures = {metric.name: metric(assessment) for metric in job.metrics}
    for alone in supervised:
        measures["supervised_accuracy"] = metrics_of(job.task.name)["accuracy"](alone)
    record.trivial = _baselines(job, assessment)
    record.metrics = {name: _number(measure.value) for name, measure in measures.items()}
    record.spreads = {
        name: spread for name, measure in measures.items() if (spread := measure.spread) is not None
    }
    if record.splits.tested_by != "rows" or record.splits.count <= _MOST_LEFT_OUT:
        record.folds = {
            name: list(map(_number, measure.folds.tolist()))
            for name, measure in measures.items()
            if measure.folds is not None and not math.isnan(measure.value)
        }


def _baselines(job: Job, assessment: Assessment) -> dict[str, float]:
    # The table may show the cost in the place of the metric that ranks.
    wanted = [*job.metrics, *filter(None, [metrics_of(job.task.name).get("expected_cost")])]
    values = {metric.name: metric.baseline(assessment) for metric in wanted if metric.baseline}
    return {name: value for name, value in values.items() if math.isfinite(value)}


def _number(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def predictions_table(job: Job, assessment: Assessment) -> pa.Table:
    dataset, prediction = assessment.dataset, assessment.prediction
    columns = {
        "row": dataset.file_rows(prediction.rows),
        "split": prediction.splits,
        "truth": job.task.truth_column(assessment.truth),
        **job.task.answers(prediction, job.rule, dataset.classes),
    }
    if job.rank.row_loss:
        columns["loss"] = np.asarray(job.rank.row_loss(assessment), float)
    return pa.table(columns | dataset.identifying(prediction.rows, taken=columns))
