"""Bare GridSearchCV, which logs and draws nothing. Usage: grid_search.py MODE PATH TARGET K,K,... N_JOBS"""

import sys

from tables import load

mode, path, target, ks, processes = sys.argv[1:]
if mode == "intelex":
    from sklearnex import patch_sklearn

    patch_sklearn(verbose=False)

from sklearn.model_selection import GridSearchCV, LeaveOneOut, StratifiedKFold, cross_validate  # noqa: E402
from sklearn.neighbors import KNeighborsClassifier  # noqa: E402
from sklearn.pipeline import Pipeline  # noqa: E402
from sklearn.preprocessing import StandardScaler  # noqa: E402

X, y = load(path, int(target))
folds = StratifiedKFold(5, shuffle=True, random_state=0)
steps = [("scale", StandardScaler())] * (mode != "loo") + [("knn", KNeighborsClassifier())]
search = GridSearchCV(
    Pipeline(steps),
    {"knn__n_neighbors": [int(k) for k in ks.split(",")]},
    cv=LeaveOneOut() if mode == "loo" else folds,
    n_jobs=int(processes),
    refit=mode == "nested",
)
if mode == "nested":
    accuracies = [cross_validate(search, X, y, cv=folds)["test_score"].mean()]
else:
    accuracies = search.fit(X, y).cv_results_["mean_test_score"]
for job, accuracy in enumerate(accuracies):
    print("answer", job, 1 - accuracy)
