"""How often the verdict names a winner among classifiers that are equally good.

Each classifier is LDA on its own columns, and all columns are alike, so that none is better than another.
With groups, each subject shifts each column in its own way. Usage: false_winners.py [TRIALS]
"""

import sys
import tempfile
from contextlib import chdir

import numpy as np

from prexp.comparison.rankings import rankings
from prexp.config.composer import Composer
from prexp.config.specs import Study
from prexp.core.dataset import Dataset, Inputs
from prexp.core.memo import Memo
from prexp.fitting.evaluate import evaluate
from prexp.runner.plan import Plan

ROWS, SUBJECTS, COLUMNS = 200, 40, 3


def share_of_winners(trials, classifiers, grouped, splitter="kfold", seed=0):
    overrides = ["dataset=gaussians", f"dataset.rows={ROWS}", "classifier=lda", f"splitter={splitter}"]
    (spec,) = Study(Composer(), overrides, multirun=False).specs()
    plan = Plan.of([spec], "simulation")
    (job,), (record,), random = plan.jobs, plan.records, np.random.default_rng(seed)
    subject = np.arange(ROWS) % SUBJECTS
    groups, targets, winners = subject if grouped else None, subject % 2, 0
    for trial in range(trials):
        records, losses = [], {}
        for rival in range(classifiers):
            numbers = random.normal(0.7 * targets[:, None], 1, (ROWS, COLUMNS))
            numbers += grouped * random.normal(0, 0.8, (SUBJECTS, COLUMNS))[subject]
            data = Dataset("simulated", Inputs.of(ROWS, numbers), targets, ("0", "1"), groups=groups)
            task = type(job.task)(data, Memo(0))
            splits = job.resampling.splitter.splits(task.population(task.usable_rows), trial)
            (prediction,) = evaluate(task, splits, job.recipes).values()
            assessment = task.assess(prediction, job.rule, job.positive)
            accuracy = job.rank(assessment)
            figures = {
                "metrics": {"accuracy": accuracy.value, "test_rows": len(prediction.rows)},
                "folds": {"accuracy": accuracy.folds.tolist()},
            }
            records.append(record.model_copy(update={"name": str(rival), **figures}))
            tested = None if groups is None else groups[prediction.rows]
            losses[str(rival)] = (job.rank.row_loss(assessment).astype(float), tested)
        (ranking,) = rankings(records, lambda one, losses=losses: losses[one.name])
        winners += " wins: " in ranking.sentence
    return winners / trials


if __name__ == "__main__":
    trials = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print("| Splitter | Classifiers | Without groups | With groups |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for splitter, classifiers in (("kfold", 2), ("kfold", 5), ("holdout", 2)):
            shares = [share_of_winners(trials, classifiers, grouped, splitter) for grouped in (False, True)]
            print(f"| `{splitter}` | {classifiers} | {shares[0]:.1%} | {shares[1]:.1%} |")
