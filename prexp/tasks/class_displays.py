"""The displays that come from a classifier's decisions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from prexp.core.dataset import Dataset, Inputs
from prexp.core.prediction import REJECT
from prexp.decisions import Decisions
from prexp.metrics.counts import RATES, Tallies, confusion_matrix
from prexp.metrics.curves import AREAS, error_reject_curve
from prexp.metrics.measure import Measures
from prexp.reports.displays import Chart, Counts, Display, Gallery, Regions, Series, Table
from prexp.tasks.base import input_names, sample_of

REJECTED = "(rejected)"
GRID_POINTS = 140
_MISTAKES = 24


def confusion(
    classes: Sequence[str], truth: np.ndarray, decisions: Decisions, can_reject: bool
) -> dict[str, Display]:
    counts = confusion_matrix(truth, decisions.final, len(classes))
    whole = Counts("Confusion matrix", "Truth", "Decision", tuple(classes), (*classes, REJECTED), counts)
    drawn = whole if can_reject else replace(whole, columns=tuple(classes), counts=counts[:, :-1])
    return {"confusion_matrix.png": drawn, "confusion_matrix.csv": whole.table()}


def per_class(classes: Sequence[str], tallies: Tallies, measures: Measures) -> dict[str, Display]:
    names = [name for name in (*RATES, *AREAS) if name in measures]
    rows = [
        [label, support, *(measures[f"class/{label}/{name}"].value for name in names)]
        for label, support in zip(classes, tallies.support[0].tolist(), strict=True)
    ]
    return {"class_metrics.csv": Table(["class", "test_rows", *names], rows)}


def error_reject(truth: np.ndarray, decisions: Decisions) -> dict[str, Display]:
    rejected = decisions.final == REJECT
    operating = np.array([rejected.mean()]), np.array([np.mean(~rejected & (decisions.final != truth))])
    series = [
        Series(
            "least confident first", *error_reject_curve(decisions.confidence, decisions.forced != truth)
        ).thinned(),
        Series("this job's rule", *operating, "markers"),
    ]
    return {"error_reject.png": Chart("Errors against rejects", "Reject rate", "Error rate", series)}


def mistakes(dataset: Dataset, rows: np.ndarray, decisions: Decisions) -> dict[str, Display]:
    wrong = np.flatnonzero((decisions.final != dataset.targets[rows]) & (decisions.final != REJECT))
    wrong = wrong[np.argsort(-decisions.confidence[wrong], kind="stable")]
    worst = wrong[np.sort(np.unique(rows[wrong], return_index=True)[1])][:_MISTAKES]
    if not len(worst):
        return {}
    names, shown = dataset.classes, rows[worst]
    captions = [
        f"row {row}: {names[truth]}\ntaken for {names[decision]}"
        for row, truth, decision in zip(
            dataset.file_rows(shown), dataset.targets[shown], decisions.final[worst], strict=True
        )
    ]
    images = dataset.inputs.numbers[shown].reshape(-1, *dataset.inputs.image_shape or ())
    return {"mistakes.png": Gallery("The most confident mistakes", images, captions)}


def regions(dataset: Dataset, grid: Inputs, decisions: np.ndarray) -> dict[str, Display]:
    sample = sample_of(len(dataset))
    points, truth = dataset.inputs.numbers[sample], dataset.targets[sample]
    series = [
        Series(name, points[truth == code, 0], points[truth == code, 1], "points")
        for code, name in enumerate(dataset.classes)
    ]
    (left, bottom), (right, top) = grid.numbers[0], grid.numbers[-1]
    cells = Regions(decisions.reshape(GRID_POINTS, GRID_POINTS), (left, right, bottom, top))
    x_label, y_label = input_names(dataset)
    chart = Chart(
        "Decision regions of the first split", x_label, y_label, series, regions=cells, shows_rows=True
    )
    return {"decision_regions.png": chart}
