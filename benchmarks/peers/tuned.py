"""Nested Optuna and scikit-learn by hand, on all cores. Usage: tuned.py PATH,PATH,... LEARNER,LEARNER,...

It has prexp's spaces, folds and number of trials, and logs and draws nothing.
"""

import sys
from pathlib import Path

import numpy as np
import optuna
import yaml
from estimators import estimator
from joblib import Parallel, delayed
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tables import load

CONF = Path(__file__).resolve().parents[2] / "conf"
TRIALS = yaml.safe_load((CONF / "selection/tuned.yaml").read_text())["budget"]
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


def space_of(name):
    own = yaml.safe_load((CONF / f"classifier/{name}.yaml").read_text())
    return {
        "n_neighbors" if key == "k" else key: allowed
        for key, allowed in own["_space_"].items()
        if isinstance(allowed, list)
        or all(own[other] in np.ravel(values) for other, values in allowed.get("when", {}).items())
    }


def suggested(trial, key, allowed):
    if isinstance(allowed, list):
        return trial.suggest_categorical(key, allowed)
    suggest = trial.suggest_int if isinstance(allowed["low"], int) else trial.suggest_float
    return suggest(key, allowed["low"], allowed["high"], log=allowed.get("log", False))


def error_after_tuning(name, X, y, train, test):
    def model(params):
        return make_pipeline(StandardScaler(), estimator(name).set_params(**params))

    def accuracy(trial):
        params = {key: suggested(trial, key, allowed) for key, allowed in space.items()}
        return cross_val_score(model(params), X[train], y[train], cv=FOLDS).mean()

    space = space_of(name)
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(accuracy, n_trials=TRIALS)
    return 1 - model(study.best_params).fit(X[train], y[train]).score(X[test], y[test])


paths, names = (words.split(",") for words in sys.argv[1:])
errors = Parallel(n_jobs=-1, batch_size=1)(
    delayed(error_after_tuning)(name, X, y, *split)
    for X, y in map(load, paths)
    for name in names
    for split in FOLDS.split(X, y)
)
for job, error in enumerate(np.reshape(errors, (-1, FOLDS.n_splits)).mean(axis=1)):
    print("answer", job, error)
