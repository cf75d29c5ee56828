"""How often the verdict names a false winner, finds a true one, and how often the intervals cover.

The figures, intervals and tests are prexp's own. Only the fits are made apart, in simulated_studies.py.
Usage: verdicts.py [SEED [SHARE_OF_TRIALS]]. The factors in comparison/widening.py were chosen on seed 0.
"""

import sys
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from simulated_studies import Cell, Study, simulated

from prexp.comparison import differences, widening
from prexp.comparison.evidence import Evidence
from prexp.comparison.intervals import Sample
from prexp.comparison.significance import LEVEL, over_folds
from prexp.comparison.threshold_luck import with_threshold_luck
from prexp.core import schema
from prexp.core.dataset import Dataset, Inputs
from prexp.core.memo import Memo
from prexp.core.record import SplitFacts
from prexp.decisions import make_rule
from prexp.metrics import metrics_of
from prexp.metrics.assessment import ClassAssessment
from prexp.metrics.influence import Influence
from prexp.runner.measuring import interval_of

CLASSES = ("0", "1")
METRICS = metrics_of("classification")
_RARE = Cell("LDA", 500, "k-fold", positives=0.04)
# Each cell, and its number of trials.
EQUALS = {
    Cell("LDA", 200, "k-fold"): 2000,
    Cell("LDA", 200, "k-fold", best=0.5): 2000,
    Cell("LDA", 200, "k-fold", best=0.6): 2000,
    Cell("LDA", 200, "k-fold", columns=30): 2000,
    Cell("LDA", 50, "k-fold", best=0.7): 2000,
    Cell("LDA", 2000, "k-fold"): 1000,
    Cell("1-NN", 50, "k-fold"): 2000,
    Cell("1-NN", 200, "k-fold"): 2000,
    Cell("5-NN", 200, "k-fold"): 1000,
    Cell("15-NN", 200, "k-fold", best=0.65): 1000,
    Cell("tree", 200, "k-fold"): 1000,
    Cell("forest", 100, "k-fold"): 500,
    Cell("MLP", 200, "k-fold"): 1000,
    Cell("LDA", 100, "repeated", best=0.6): 1000,
    Cell("1-NN", 100, "repeated"): 2000,
    Cell("15-NN", 100, "repeated", best=0.65): 1000,
    Cell("tree", 100, "repeated"): 500,
    Cell("LDA", 200, "grouped", best=0.7): 2000,
    Cell("1-NN", 200, "grouped"): 2000,
    Cell("MLP", 100, "grouped"): 1000,
    Cell("LDA", 300, "time", best=0.62): 2000,
    Cell("tree", 300, "time"): 1000,
    Cell("LDA", 200, "holdout", best=0.62): 2000,
    Cell("1-NN", 200, "holdout"): 2000,
    Cell("15-NN", 500, "holdout", best=0.65): 1000,
    Cell("tree", 2000, "holdout"): 1000,
    Cell("LDA", 50, "leave-one-out", best=0.65): 1000,
    Cell("1-NN", 100, "leave-one-out"): 1000,
    Cell("tree", 50, "leave-one-out"): 500,
    Cell("LDA", 100, "k-fold", "roc_auc", best=0.65): 1000,
    Cell("5-NN", 200, "k-fold", "roc_auc"): 1000,
    replace(_RARE, metric="roc_auc"): 1000,
    replace(_RARE, metric="average_precision"): 1000,
    replace(_RARE, metric="recall", best=0.95): 1000,
    replace(_RARE, metric="f1", learner="tree"): 500,
    replace(_RARE, metric="expected_cost", miss_cost=20): 1000,
    replace(_RARE, metric="expected_cost", miss_cost=50, best=0.95, design="holdout"): 1000,
    Cell("LDA", 200, "k-fold", "specificity", recall=0.9): 1000,
    Cell("LDA", 500, "k-fold", "specificity", positives=0.1, recall=0.9): 1000,
    Cell("LDA", 500, "holdout", "specificity", positives=0.1, recall=0.9): 1000,
}
# The learners' true accuracies are 10 points apart.
UNEQUALS = {
    Cell("LDA", 200, "k-fold", best=0.8, second_best=0.702): 4000,
    Cell("LDA", 200, "k-fold", best=0.9, second_best=0.801): 2000,
    Cell("15-NN", 200, "k-fold", best=0.9, second_best=0.805): 2000,
    Cell("1-NN", 200, "k-fold", best=0.9, second_best=0.828): 2000,
}


class Trial(NamedTuple):
    gap: float  # the first rival's figure less the second's
    p: float
    corrected_p: float  # NaN where the splits allow no corrected t-test
    interval: tuple[float, float]  # the first rival's
    truth: float  # its models' figure on new rows


def assessed(cell: Cell, study: Study) -> list[ClassAssessment]:
    cost = schema.Cost(labels=list(CLASSES), matrix=[[0, 1], [cell.miss_cost, 0]])
    rule = make_rule(cost, schema.Decision(), CLASSES)
    data = Dataset("simulated", Inputs.of(len(study.targets)), study.targets, CLASSES, groups=study.groups)
    return [ClassAssessment(data, prediction, Memo(), rule, positive=1) for prediction in study.predictions]


def influence(cell: Cell, assessment: ClassAssessment, splits: SplitFacts) -> Influence:
    metric = METRICS[cell.metric]
    if cell.recall:
        return with_threshold_luck(metric, METRICS["recall"], cell.recall, assessment, splits)
    return metric.influence(assessment)


def trial(cell: Cell, random: np.random.Generator) -> Trial:
    """A winner is counted wherever the test finds one, even if it does not beat the baseline."""
    study, later = simulated(cell, random)
    metric, rivals = METRICS[cell.metric], assessed(cell, study)
    has_folds = cell.design not in ("holdout", "leave-one-out")
    splits = SplitFacts(
        digest="",
        training_digest="",
        method=cell.design,
        count=len(study.predictions[0].sizes),
        tested_by="folds" if has_folds else "rows",
        test_to_train=study.test_to_train,
    )
    first, second = map(metric, rivals)
    evidence = tuple(Evidence(influence(cell, one, splits), Sample.of_assessment(one)) for one in rivals)
    is_linear = cell.learner == "LDA"
    instabilities = tuple(widening.instability(widening.overconfidence(one), is_linear) for one in rivals)
    factor = widening.of_test(splits, instabilities)
    gap = differences.over_rows((first.value, second.value), evidence, factor, metric.bounds)
    corrected_p = np.nan
    if has_folds:
        step = splits.count / len(rivals[0].truth)
        corrected_p = over_folds(first.folds - second.folds, splits.test_to_train, step).p
    truth = metric(assessed(cell, later)[0]).value
    return Trial(gap.value, gap.p, corrected_p, interval_of(metric, rivals[0], splits), truth)


def figures(cell: Cell, trials: int, random: np.random.Generator) -> dict[str, float]:
    gaps, p, corrected_p, intervals, truths = map(
        np.array, zip(*(trial(cell, random) for _ in range(trials)), strict=True)
    )
    low, high = intervals.T
    counts = gaps > 0 if cell.second_best else True
    return {
        "gap": gaps.mean(),
        "winners": np.mean((p < LEVEL) & counts),
        "corrected": np.nan if np.isnan(corrected_p).all() else np.mean((corrected_p < LEVEL) & counts),
        "covers models": np.mean((low <= truths) & (truths <= high)),
        "covers method": np.mean((low <= truths.mean()) & (truths.mean() <= high)),
    }


def data_in_words(cell: Cell) -> str:
    words = [f"Bayes {cell.best:.0%}"]
    if cell.columns != Cell.columns:
        words.append(f"{cell.columns} columns")
    if cell.positives != Cell.positives:
        words.append(f"{cell.positives:.0%} positive")
    if cell.miss_cost != Cell.miss_cost:
        words.append(f"costs {cell.miss_cost:g}:1")
    if cell.recall:
        words.append(f"target recall {cell.recall:g}")
    return ", ".join(words)


def print_table(cells: dict[Cell, int], columns: dict[str, str], seed: int, share: float) -> None:
    header = ["Learner", "Rows", "Design", "Data", "Metric", "Trials", *columns.values()]
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for place, (cell, whole) in enumerate(cells.items()):
        trials = round(whole * share)
        found = figures(cell, trials, np.random.default_rng([seed, place]))
        shares = ["none" if np.isnan(found[name]) else f"{found[name]:.1%}" for name in columns]
        row = [cell.learner, cell.rows, cell.design, data_in_words(cell), cell.metric, trials, *shares]
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()


if __name__ == "__main__":
    seed = int(sys.argv[1]) if len(sys.argv) > 1 else 1
    share = float(sys.argv[2]) if len(sys.argv) > 2 else 1.0
    power = {"gap": "Mean gap", "winners": "Found", "corrected": "By the corrected t-test"}
    print_table(UNEQUALS, power, seed, share)
    errors = {
        "winners": "False winners",
        "corrected": "By the corrected t-test",
        "covers models": "Covers the models",
        "covers method": "Covers the method",
    }
    print_table(EQUALS, errors, seed, share)
