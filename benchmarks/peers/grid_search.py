"""Bare GridSearchCV, which logs and draws nothing. It prints each setting's error, the last key fastest."""

import json
from argparse import ArgumentParser
from itertools import product

from estimators import estimator
from tables import load

parser = ArgumentParser()
parser.add_argument("learner")
parser.add_argument("grid", type=json.loads)
parser.add_argument("path")
parser.add_argument("--target", type=int, default=-1)
parser.add_argument("--processes", type=int, default=-1)
for flag in ("--intelex", "--nested", "--loo"):
    parser.add_argument(flag, action="store_true")
given = parser.parse_args()
if given.intelex:
    from sklearnex import patch_sklearn

    patch_sklearn(verbose=False)

from sklearn import model_selection  # noqa: E402
from sklearn.base import is_classifier  # noqa: E402
from sklearn.pipeline import Pipeline  # noqa: E402
from sklearn.preprocessing import StandardScaler  # noqa: E402

X, y = load(given.path, given.target)
learner = estimator(given.learner)
classifies = is_classifier(learner)
kind = model_selection.StratifiedKFold if classifies else model_selection.KFold
folds = kind(5, shuffle=True, random_state=0)
search = model_selection.GridSearchCV(
    Pipeline([("scale", StandardScaler())] * (not given.loo) + [("learner", learner)]),
    [
        {f"learner__{name}": [value] for name, value in zip(given.grid, setting, strict=True)}
        for setting in product(*given.grid.values())
    ],
    scoring="accuracy" if classifies else "neg_mean_squared_error",
    cv=model_selection.LeaveOneOut() if given.loo else folds,
    n_jobs=given.processes,
    refit=given.nested,
)
if given.nested:
    scores = [model_selection.cross_validate(search, X, y, cv=folds)["test_score"].mean()]
else:
    scores = search.fit(X, y).cv_results_["mean_test_score"]
for job, score in enumerate(scores):
    print("answer", job, 1 - score if classifies else (-score) ** 0.5)
