"""scikit-learn's own path estimators. Usage: paths.py ridge|lasso|logistic VALUE,VALUE,... PATH

They split the rows themselves, so the columns are scaled once, on all rows.
"""

import sys

import numpy as np
from sklearn.linear_model import LassoCV, LogisticRegressionCV, RidgeCV
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.preprocessing import scale
from tables import load


def ridge(X, y, alphas):
    return np.sqrt(RidgeCV(alphas, store_cv_results=True).fit(X, y).cv_results_.mean(axis=0))


def lasso(X, y, alphas):
    path = LassoCV(alphas=alphas, cv=KFold(5, shuffle=True, random_state=0), max_iter=10000, n_jobs=-1)
    return np.sqrt(path.fit(X, y).mse_path_.mean(axis=1))[::-1]


def logistic(X, y, values):
    path = LogisticRegressionCV(
        Cs=values,
        l1_ratios=[0],
        cv=StratifiedKFold(5, shuffle=True, random_state=0),
        scoring="accuracy",
        max_iter=1000,
        refit=False,
        use_legacy_attributes=False,
    )
    return 1 - path.fit(X, y).scores_.mean(axis=(0, 1))


name, values, path = sys.argv[1:]
X, y = load(path)
errors = {"ridge": ridge, "lasso": lasso, "logistic": logistic}[name]
for job, error in enumerate(errors(scale(X), y, [float(value) for value in values.split(",")])):
    print("answer", job, error)
