"""A grammar's fitted rules, and how it parses some test strings."""

from dataclasses import dataclass

from prexp.fitting.task import Task
from prexp.metrics.assessment import ClassAssessment
from prexp.metrics.metric import CLASSIFICATION
from prexp.reports.displays import Table
from prexp.reports.plots import Displays, Plot
from prexp.reports.trees import Trees

_MOST_TREES = 4


@dataclass(frozen=True)
class _Rules(Table):
    shows_rows: bool = True  # those that are inferred quote the strings


def _parses(task: Task, assessment: ClassAssessment) -> Displays:
    facts = [one for one in assessment.prediction.facts if "parses" in one]
    if not facts:
        return {}
    displays: Displays = {"rules.csv": _Rules(["class", "rule", "probability"], facts[0]["rules"])}
    # The earliest split that has one for the class.
    parses = {label: (string, tree) for one in reversed(facts) for label, string, tree in one["parses"]}
    if labels := [label for label in task.dataset.classes if label in parses][:_MOST_TREES]:
        captions = [f"Taken for {label}: {parses[label][0]}" for label in labels]
        trees = [parses[label][1] for label in labels]
        displays["parse_trees.png"] = Trees("The likeliest parses of test strings", captions, trees)
    return displays


PLOTS = [Plot(_parses, (CLASSIFICATION,))]
