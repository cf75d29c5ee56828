"""Plain scikit-learn, which logs and draws nothing. Usage: plain.py CLASSIFIER SPLITTER PATH"""

import sys
from importlib import import_module

import numpy as np
from estimators import estimator
from sklearn import model_selection
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def load(path):
    if path.endswith(".npz"):
        with np.load(path) as arrays:
            return arrays["X"], arrays["y"]
    if path.endswith(".libsvm"):
        return import_module("sklearn.datasets").load_svmlight_file(path)
    if path.endswith(".mat"):
        arrays = import_module("scipy.io").loadmat(path)
        return arrays["X"], arrays["Y"].ravel()
    import pandas as pd

    if path.endswith(".arff"):
        frame = pd.DataFrame(import_module("scipy.io.arff").loadarff(path)[0]).astype(float)
    else:
        frame = {"csv": pd.read_csv, "parquet": pd.read_parquet, "xlsx": pd.read_excel}[
            path.rpartition(".")[2]
        ](path)
    return frame.iloc[:, :-1].to_numpy(), frame.iloc[:, -1].to_numpy()


def splits(name, rows):
    if name == "bootstrap":
        draws = np.random.default_rng(0).integers(0, rows, (25, rows))
        return [(drawn, np.setdiff1d(np.arange(rows), drawn)) for drawn in draws]
    if name == "kfold":
        return model_selection.StratifiedKFold(5, shuffle=True, random_state=0)
    if name == "loo":
        return model_selection.LeaveOneOut()
    return model_selection.StratifiedShuffleSplit(
        10 if name == "subsample" else 1, test_size=0.3, random_state=0
    )


name, splitter, path = sys.argv[1:]
X, y = load(path)
model = make_pipeline(StandardScaler(with_mean=isinstance(X, np.ndarray)), estimator(name))
# More processes pay only where a fit is slow, or there are very many.
slow = splitter == "loo" or (name in ("mlp", "svm", "adaboost", "forest") and splitter != "holdout")
print(
    model_selection.cross_val_score(
        model, X, y, cv=splits(splitter, len(y)), n_jobs=-1 if slow else None
    ).mean()
)
