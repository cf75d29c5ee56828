"""For reading: the worst lines with their cuts, and which characters are taken for which."""

import numpy as np

from prexp.core.errors import counted
from prexp.fitting.task import Task
from prexp.metrics.counts import confusion_matrix
from prexp.metrics.lines import READING, LineAssessment
from prexp.reports.cut_lines import CutLine, CutLines
from prexp.reports.displays import Counts
from prexp.reports.plots import Displays, Plot

_EACH_KIND = 9


def _worst_lines(task: Task, assessment: LineAssessment) -> Displays:
    """Some that were cut wrongly and some that were not, since the two have different cures."""
    dataset, prediction = task.dataset, assessment.prediction
    assert dataset.lines
    wrong = np.flatnonzero(assessment.edits)
    wrong = wrong[np.argsort(-assessment.edits[wrong], kind="stable")]
    wrong = wrong[np.sort(np.unique(assessment.lines[wrong], return_index=True)[1])]
    is_miscut = assessment.is_miscut[wrong]
    shown = []
    for place in [*wrong[is_miscut][:_EACH_KIND], *wrong[~is_miscut][:_EACH_KIND]]:
        line, row = assessment.lines[place], dataset.file_rows(prediction.rows[place])
        boxes, text = dataset.lines.boxes[line], prediction.texts[place]
        read = f"read as {text}" if text else "no ink found"
        if text and assessment.is_miscut[place]:
            read = f"{counted(len(boxes), 'piece')}: {text}"
        shown.append(
            CutLine(dataset.lines.previews[line], boxes, (f"row {row}: {assessment.truth[place]}", read))
        )
    return {"worst_lines.png": CutLines("The worst lines, and how they were cut", shown)} if shown else {}


def _confusion(task: Task, assessment: LineAssessment) -> Displays:
    classes, fitting = task.dataset.classes, ~assessment.is_miscut
    codes = {character: code for code, character in enumerate(classes)}
    truth, read = (
        np.array([codes[character] for character in "".join(texts[fitting])], int)
        for texts in (assessment.truth, assessment.prediction.texts)
    )
    counts = confusion_matrix(truth, read, len(classes), None)[:, :-1]
    matrix = Counts(
        "Characters of the lines that were cut rightly", "Truth", "Read as", classes, classes, counts
    )
    return {"confusion_matrix.png": matrix, "confusion_matrix.csv": matrix.table()}


PLOTS = [Plot(_worst_lines, (READING,)), Plot(_confusion, (READING,))]
