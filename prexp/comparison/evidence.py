"""What a stored job's predictions tell of a metric. Nothing is decided or charged again."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from prexp.comparison.intervals import Sample
from prexp.comparison.threshold_luck import with_threshold_luck
from prexp.core.dataset import Dataset, Inputs
from prexp.core.memo import Memo
from prexp.core.prediction import REJECT, Prediction, ScoreKind
from prexp.core.record import JobRecord
from prexp.decisions import Decisions
from prexp.metrics import Metric, metrics_of
from prexp.metrics.assessment import Assessment, ClassAssessment, DecisionAssessment, LabelAssessment
from prexp.metrics.influence import Influence
from prexp.metrics.lines import READING, STORED, LineAssessment
from prexp.metrics.measure import ratio
from prexp.metrics.metric import MULTI_LABEL, REGRESSION

# Gives those of the named columns that a job's predictions have.
Reader = Callable[[JobRecord, Sequence[str]], pa.Table]
_CHARGES = ("cost", "baseline_cost", "worst_cost", "spending", "loss")


class Evidence(NamedTuple):
    """The test rows of one job, or of its repeats one after the other."""

    influence: Influence
    sample: Sample


class Reassessed(NamedTuple):
    assessment: Assessment
    rows: np.ndarray
    groups: np.ndarray | None


def evidence_of(
    repeats: Sequence[JobRecord], metric: Metric, read: Reader, of_method: bool = False
) -> Evidence | None:
    """None where the metric or the stored columns allow no test over rows.

    `of_method`: a fitted threshold is not taken as given, so its luck counts too.
    """
    if not metric.influence or repeats[0].splits.tested_by == "nothing":
        return None
    parts = [part for record in repeats if (part := reassessed(record, metric, read))]
    if len(parts) < len(repeats):
        return None
    with np.errstate(all="ignore"):
        influence = Influence.of_repeats(
            [
                _influence(record, metric, part.assessment, of_method)
                for record, part in zip(repeats, parts, strict=True)
            ]
        )
    groups = [part.groups for part in parts if part.groups is not None]
    sizes = np.concatenate([part.assessment.prediction.sizes for part in parts])
    sample = Sample.of(
        np.concatenate([part.rows for part in parts]),
        np.concatenate(groups) if groups else None,
        sizes,
    )
    if not sample.has_several_units or not np.isfinite(influence.values).all():
        return None
    return Evidence(influence, sample)


def _influence(record: JobRecord, metric: Metric, assessment: Assessment, of_method: bool) -> Influence:
    assert metric.influence
    if (
        of_method
        and record.target
        and metric.needs == "decisions"
        and isinstance(assessment, ClassAssessment)
    ):
        name, asked = record.target
        return with_threshold_luck(metric, metrics_of(record.task)[name], asked, assessment, record.splits)
    return metric.influence(assessment)


def reassessed(record: JobRecord, metric: Metric, read: Reader) -> Reassessed | None:
    """An assessment with as much as the metric needs, or None where that was not stored."""
    if record.task == READING:
        table = read(record, STORED)
        return Reassessed(LineAssessment.of_stored(table), table["row"].to_numpy(), _column(table, "group"))
    classes = record.data.classes
    columns = ["row", "split", "truth", "decision", "weight", "group"]
    if record.task == MULTI_LABEL:
        columns += [f"decision_{label}" for label in classes]
    if metric.needs != "decisions" or record.target:
        columns += [f"{word}_{label}" for word in ("posterior", "score") for label in classes]
    if metric.depends_on == "costs":
        columns += _CHARGES
    table = read(record, columns)
    assessment = _of_values(table) if record.task == REGRESSION else _of_decisions(record, table)
    if metric.depends_on == "costs":
        assert isinstance(assessment, DecisionAssessment)
        if not _charge(assessment, record, table):
            return None
    return Reassessed(assessment, table["row"].to_numpy(), _column(table, "group"))


def _column(table: pa.Table, name: str) -> np.ndarray | None:
    return table[name].to_numpy() if name in table.column_names else None


def _dataset(table: pa.Table, truth: np.ndarray, classes: Sequence[str] = ()) -> Dataset:
    groups, weights = None, _column(table, "weight")
    if "group" in table.column_names:
        groups = table["group"].combine_chunks().dictionary_encode().indices.to_numpy()
    return Dataset("", Inputs.of(len(truth)), truth, tuple(classes), groups=groups, weights=weights)


def _prediction(table: pa.Table, scores: np.ndarray, kind: ScoreKind) -> Prediction:
    sizes = np.unique(table["split"].to_numpy(), return_counts=True)[1]
    unknown = np.broadcast_to(np.nan, (len(sizes), scores.shape[1]))
    return Prediction(np.arange(len(table)), sizes, scores, kind, unknown, ({},) * len(sizes))


def _of_values(table: pa.Table) -> Assessment:
    prediction = _prediction(table, table["decision"].to_numpy()[:, None], "value")
    return Assessment(_dataset(table, table["truth"].to_numpy().astype(float)), prediction, Memo(0))


def _of_decisions(record: JobRecord, table: pa.Table) -> DecisionAssessment:
    classes = record.data.classes
    kind: type[DecisionAssessment] = ClassAssessment
    if record.task == MULTI_LABEL:
        kind = LabelAssessment
        truth = _read(table["truth"], lambda text: [int(f"; {one}; " in f"; {text}; ") for one in classes])
        final = np.column_stack([_read(table[f"decision_{label}"], _state) for label in classes])
    else:
        codes = {None: REJECT} | {label: code for code, label in enumerate(classes)}
        truth, final = _read(table["truth"], codes.get), _read(table["decision"], codes.get)
    positive = None if record.positive is None else classes.index(record.positive)
    prediction = _prediction(table, *_scores(table, classes))
    assessment = kind(_dataset(table, truth, classes), prediction, Memo(0), None, positive)
    assessment.decisions = Decisions(prediction.scores, final, final, np.zeros(len(final)))
    assessment.can_reject = bool((final == REJECT).any())
    if prediction.kind == "posterior":
        assessment.prediction = replace(prediction, baselines=_training_shares(assessment, record))
    return assessment


def _state(decision: int | None) -> int:
    return REJECT if decision is None else decision


def _read(column: pa.ChunkedArray, meaning: Callable[..., object]) -> np.ndarray:
    """The meaning of each cell, which is worked out once for each distinct one."""
    coded = column.combine_chunks().dictionary_encode(null_encoding="encode")
    return np.array([meaning(cell) for cell in coded.dictionary.to_pylist()])[coded.indices.to_numpy()]


def _scores(table: pa.Table, classes: Sequence[str]) -> tuple[np.ndarray, ScoreKind]:
    for word in ("posterior", "score"):
        if f"{word}_{classes[0]}" in table.column_names:
            scores = np.column_stack([table[f"{word}_{label}"].to_numpy() for label in classes])
            if word == "posterior":
                return scores, "posterior"
            return scores, "hard" if np.isin(scores, (0, 1)).all() else "discriminant"
    return np.broadcast_to(0.0, (len(table), len(classes))), "hard"


def _training_shares(assessment: DecisionAssessment, record: JobRecord) -> np.ndarray:
    """They are not stored. Where the splits divide all the rows among them, the other splits tell them."""
    counts = assessment.tallies
    members, others = counts.support, counts.others
    if record.splits.count > 1 and record.splits.test_to_train * (record.splits.count - 1) < 1.001:
        return ratio(members[0] - members[1:], (members + others)[0] - (members + others)[1:])
    return np.broadcast_to(ratio(members[0], members[0] + others[0]), members[1:].shape)


def _charge(assessment: DecisionAssessment, record: JobRecord, table: pa.Table) -> bool:
    """Gives the assessment its charges, if they are known. Those of plain costs are not stored."""
    rows = len(table)
    if "spending" in table.column_names:
        assessment.spending = table["spending"].to_numpy()
    if "cost" in table.column_names:
        assessment.charges = table["cost"].to_numpy()
        assessment.constant_charges = table["baseline_cost"].to_numpy()
        assessment.worst_charges = table["worst_cost"].to_numpy()
    elif record.has_plain_costs:
        truth, final = assessment.truth, assessment.final
        support, others = assessment.tallies.support[0], assessment.tallies.others[0]
        commonest = support.argmax() if truth.ndim == 1 else support > others
        wrong = np.where(final == REJECT, np.nan, final != truth)
        assessment.charges = wrong.reshape(rows, -1).mean(axis=1)
        assessment.constant_charges = (truth != commonest).reshape(rows, -1).mean(axis=1)
        assessment.worst_charges = np.ones(rows)
    elif record.rank in ("expected_cost", "normalized_cost") and "loss" in table.column_names:
        # Format 1 has only the charges, and only where they ranked the job.
        assessment.charges = table["loss"].to_numpy()
        assessment.constant_charges = np.full(rows, record.trivial.get("expected_cost", np.nan))
        assessment.worst_charges = np.full(rows, assessment.charges.max())
    else:
        return False
    return True
