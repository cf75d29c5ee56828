"""The peer: a careful Hydra + scikit-learn + MLflow script. A job prints its mean cost.

It fits once a fold, logs in one batch, draws the three plots without pyplot, and stores the predictions.
"""

import os
import tempfile
import time
from pathlib import Path

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

import hydra
import numpy as np
import pandas as pd
from hydra.core.hydra_config import HydraConfig
from matplotlib.figure import Figure
from mlflow import MlflowClient
from mlflow.entities import Metric, Param
from omegaconf import OmegaConf
from sklearn import metrics
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from tables import load


def classifier(config):
    if config.model == "knn":
        from sklearn.neighbors import KNeighborsClassifier

        return KNeighborsClassifier(config.k)
    from sklearn.ensemble import HistGradientBoostingClassifier

    return HistGradientBoostingClassifier(early_stopping=False, random_state=0)


def scores_of(truth, decisions, posteriors, cost):
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        truth, decisions, average="macro", zero_division=0
    )
    members = np.eye(len(cost))[truth]
    return {
        "accuracy": np.mean(truth == decisions),
        "expected_cost": cost[truth, decisions].mean(),
        "precision": precision,
        "recall": recall,
        "f1": f1,
        "roc_auc": metrics.roc_auc_score(members, posteriors),
        "average_precision": metrics.average_precision_score(members, posteriors),
    }


def draw(folder, truth, decisions, posteriors):
    matrix = metrics.confusion_matrix(truth, decisions)
    figures = {name: Figure() for name in ("confusion_matrix", "roc", "pr")}
    confusion, roc, pr = (figure.add_subplot() for figure in figures.values())
    confusion.imshow(matrix, cmap="Blues")
    confusion.set(xlabel="Decision", ylabel="Truth")
    for row, column in np.argwhere(matrix):
        confusion.text(column, row, matrix[row, column], ha="center", va="center", size=6)
    for label, column in enumerate(posteriors.T):
        roc.plot(*metrics.roc_curve(truth == label, column)[:2], label=str(label))
        pr.plot(
            *metrics.precision_recall_curve(truth == label, column, drop_intermediate=True)[1::-1],
            label=str(label),
        )
    roc.set(xlabel="False-positive rate", ylabel="True-positive rate")
    pr.set(xlabel="Recall", ylabel="Precision")
    if posteriors.shape[1] <= 10:
        roc.legend(loc="lower right")
        pr.legend(loc="lower left")
    for name, figure in figures.items():
        figure.savefig(folder / f"{name}.png")


@hydra.main(config_path=".", config_name="tracked", version_base="1.3")
def main(config):
    X, y = load(config.path, config.target)
    classes = y.max() + 1
    cost = 1 - np.eye(classes) if config.cost is None else np.array(config.cost)
    posteriors, decisions, split, folds = np.empty((len(y), classes)), np.empty_like(y), np.empty_like(y), []
    for fold, (train, test) in enumerate(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y)):
        model = make_pipeline(StandardScaler(), classifier(config)).fit(X[train], y[train])
        posteriors[test], split[test] = model.predict_proba(X[test]), fold
        decisions[test] = (posteriors[test] @ cost).round(12).argmin(axis=1)
        folds.append(scores_of(y[test], decisions[test], posteriors[test], cost))
    folds, now = pd.DataFrame(folds), int(time.time() * 1000)
    logged = [Metric(name, value, now, 0) for name, value in folds.mean().items()]
    logged += [Metric(f"{name}_std", value, now, 0) for name, value in folds.std().items()]
    logged += [
        Metric(f"fold/{name}", value, now, step) for name in folds for step, value in folds[name].items()
    ]
    client = MlflowClient(config.store)
    run_id = client.create_run("0").info.run_id
    client.log_batch(run_id, logged, [Param(key, str(value)) for key, value in config.items()])
    with tempfile.TemporaryDirectory() as name:
        draw(Path(name), y, decisions, posteriors)
        rows = pd.DataFrame({"split": split, "truth": y, "decision": decisions})
        rows.join(pd.DataFrame(posteriors).add_prefix("p")).to_parquet(Path(name, "predictions.parquet"))
        OmegaConf.save(config, Path(name, "config.yaml"))
        client.log_artifacts(run_id, name)
    client.set_terminated(run_id)
    print(f"\nanswer {HydraConfig.get().job.get('num', 0)} {cost[y, decisions].mean()}\n", end="", flush=True)


if __name__ == "__main__":
    main()
