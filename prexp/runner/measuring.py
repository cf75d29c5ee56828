"""A job's figures, and the table of test rows from which they can be tested again."""

import math
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from prexp.comparison import widening
from prexp.comparison.intervals import Sample, from_folds, from_rows
from prexp.comparison.rankings import has_baseline
from prexp.core.record import JobRecord, SplitFacts
from prexp.metrics import Metric, metrics_of
from prexp.metrics.assessment import Assessment, DecisionAssessment
from prexp.metrics.measure import Measure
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
    record.trivial = _baselines(record, job, assessment)
    record.metrics = {name: _number(measure.value) for name, measure in measures.items()}
    record.spreads = {
        name: spread for name, measure in measures.items() if (spread := measure.spread) is not None
    }
    record.overconfidence = assessment.once(widening.overconfidence)
    record.is_linear = all(recipe.adapter.is_linear for recipe in job.recipes[0].candidates)
    record.takes = sorted({recipe.takes for recipe in job.recipes[0].candidates})
    record.keeps_gaps = any(recipe.keeps_gaps for recipe in job.recipes[0].candidates)
    # Those of each class would take as long again as all the rest.
    wanted = [one for one in job.metrics if one is job.rank or not one.name.startswith("class/")]
    intervals = {one.name: _interval(one, measures[one.name], assessment, record.splits) for one in wanted}
    record.intervals = {name: interval for name, interval in intervals.items() if interval}
    if record.splits.tested_by != "rows" or record.splits.count <= _MOST_LEFT_OUT:
        record.folds = {
            name: list(map(_number, measure.folds.tolist()))
            for name, measure in measures.items()
            if measure.folds is not None and not math.isnan(measure.value)
        }


def interval_of(metric: Metric, assessment: Assessment, splits: SplitFacts) -> tuple[float, float] | None:
    """The 95% interval of a metric on all of a job's test rows, or on some. None where there is none."""
    return _interval(metric, metric(assessment), assessment, splits)


def _interval(
    metric: Metric, measure: Measure, assessment: Assessment, splits: SplitFacts
) -> tuple[float, float] | None:
    if splits.tested_by == "nothing" or metric.name == "test_rows" or not math.isfinite(measure.value):
        return None
    if metric.influence:
        sample = assessment.once(Sample.of_assessment)
        factor = widening.of_interval(splits, assessment.once(widening.overconfidence))
        return from_rows(measure.value, metric.influence(assessment), sample, factor, metric.bounds)
    return from_folds(measure.value, measure.folds, splits, metric.bounds)


def _baselines(record: JobRecord, job: Job, assessment: Assessment) -> dict[str, float]:
    # The table may show the cost in the place of the metric that ranks.
    wanted = [*job.metrics, *filter(None, [metrics_of(job.task.name).get("expected_cost")])]
    wanted = [metric for metric in wanted if has_baseline(record, metric)]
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
    if assessment.weights is not None:
        columns["weight"] = assessment.weights
    if isinstance(assessment, DecisionAssessment) and not all(
        costs.are_plain for costs in assessment.rule.all_costs
    ):
        columns["cost"] = assessment.charges
        columns["baseline_cost"] = assessment.constant_charges
        columns["worst_cost"] = assessment.worst_charges
    return pa.table(columns | dataset.identifying(prediction.rows, taken=columns))
