"""What was decided for each class or label."""

from dataclasses import replace

import numpy as np

from prexp.fitting.task import Task
from prexp.metrics import class_metrics, metrics_of
from prexp.metrics.assessment import REJECTED, ClassAssessment, DecisionAssessment, LabelAssessment
from prexp.metrics.counts import confusion_matrix
from prexp.metrics.metric import CLASSIFICATION, MULTI_LABEL
from prexp.reports.displays import Counts, Table
from prexp.reports.plots import Displays, Plot


def _of_classes(task: Task, assessment: ClassAssessment) -> Displays:
    classes = task.dataset.classes
    counts = confusion_matrix(assessment.truth, assessment.final, len(classes), assessment.weights)
    whole = Counts("Confusion matrix", "Truth", "Decision", classes, (*classes, REJECTED), counts)
    drawn = whole
    if assessment.weights is not None:
        in_rows = np.rint(counts * len(assessment.truth) / counts.sum()).astype(int)
        drawn = replace(whole, title="Confusion matrix (weighted, scaled to the rows)", counts=in_rows)
    if not assessment.can_reject:
        drawn = replace(drawn, columns=classes, counts=drawn.counts[:, :-1])
    return {"confusion_matrix.png": drawn, "confusion_matrix.csv": whole.table()}


def _of_labels(task: Task, assessment: LabelAssessment) -> Displays:
    outcomes = ["true_negatives", "false_positives", "rejected_negatives"]
    outcomes += ["false_negatives", "true_positives", "rejected_positives"]
    columns = zip(task.dataset.classes, assessment.truth.T, assessment.decisions.final.T, strict=True)
    rows = [
        [label, *confusion_matrix(truth, final, 2, assessment.weights).ravel().tolist()]
        for label, truth, final in columns
    ]
    return {"confusion_matrix.csv": Table(["label", *outcomes], rows)}


def _class_table(task: Task, assessment: DecisionAssessment) -> Displays:
    classes = task.dataset.classes
    metrics = class_metrics(task.name, classes)
    divisible = [metric for metric in metrics_of(task.name).values() if metric.of_class]
    names = [metric.name for metric in divisible if metric.needs == "decisions"]
    if assessment.prediction.kind != "hard":
        names += [metric.name for metric in divisible if metric.needs == "scores"]
    rows = [
        [label, support, *(metrics[f"class/{label}/{name}"](assessment).value for name in names)]
        for label, support in zip(classes, assessment.members.sum(axis=0).tolist(), strict=True)
    ]
    noun = "class" if task.name == CLASSIFICATION else "label"
    return {"class_metrics.csv": Table([noun, "test_rows", *names], rows)}


PLOTS = [
    Plot(_of_classes, (CLASSIFICATION,)),
    Plot(_of_labels, (MULTI_LABEL,)),
    Plot(_class_table, (CLASSIFICATION, MULTI_LABEL)),
]
