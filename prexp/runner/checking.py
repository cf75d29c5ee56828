"""What can be known to be wrong with a job before anything is fitted."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.utils import get_tags

from prexp.core import schema
from prexp.core.dataset import Dataset
from prexp.core.errors import UsageError, counted, listing, optional_library, suggestion
from prexp.core.labels import find_label
from prexp.distances.structural import STRUCTURE_DISTANCES
from prexp.features.gradients import check_hog
from prexp.fitting.recipe import Recipe
from prexp.fitting.work import Work
from prexp.learners.capabilities import takes
from prexp.learners.neighbours import Neighbourly
from prexp.tasks.base import Task

_METHODS_FOR = {
    "table": "any classifier but hmm, and the distances euclidean, manhattan, mahalanobis and cosine",
    "string": "classifier=knn with classifier.distance=edit or tree_edit, or a method for tables, on TF-IDF",
    "sequence": "classifier=hmm, or classifier=knn with classifier.distance=dtw",
    "graph": "classifier.distance=graph_edit, or any method for tables, on Weisfeiler-Lehman counts",
}


def check_test_file(config: schema.JobConfig) -> None:
    if getattr(config.dataset, "test_path", None) and config.splitter.method != "predefined":
        raise UsageError(
            f"splitter={config.splitter.method} would ignore dataset.test_path. "
            "Add splitter=predefined, or remove the test file."
        )
    inner = getattr(config.selection, "splitter", None)
    if inner and inner.method in ("predefined", "whole"):
        raise UsageError(
            f"selection.splitter={inner.method} leaves no rows to validate on. Use kfold or holdout."
        )


def check_learner(group: str, recipe: Recipe, work: Work) -> None:
    learner, task = recipe.learner.prototype, work.task
    name, kind = type(learner).__name__, work.dataset.inputs.kind
    if not hasattr(learner, "__sklearn_tags__"):
        raise UsageError(
            f"{group}._target_: {name} is not a scikit-learn estimator. Derive it from BaseEstimator."
        )
    other = "classifier" if is_classifier(learner) else "regressor" if is_regressor(learner) else group
    if other != group or (group == "classifier" and not is_classifier(learner)):
        cure = (
            f"Put it under {other}."
            if other != group
            else "Derive it from ClassifierMixin, then BaseEstimator."
        )
        raise UsageError(f"{group}._target_: {name} is not a {group}. {cure}")
    if isinstance(weights := getattr(learner, "class_weight", None), dict) and task.exclusive:
        for label in weights:
            find_label(str(label), work.dataset.classes, f"{group}.class_weight")
    if hasattr(learner, "library"):
        optional_library(learner.library)
    wanted = takes(learner)
    if (kind == "sequence") if wanted == "vectors" else (kind != wanted):
        method = f"{name} with distance={learner.distance}" if hasattr(learner, "distance") else name
        taken = "tables, texts, images and graphs" if wanted == "vectors" else f"{wanted}s"
        raise UsageError(
            f"{method} takes {taken}, and this "
            f"data is of the kind '{kind}'. For that, use {_METHODS_FOR.get(kind, _METHODS_FOR['table'])}."
        )
    if wanted != "vectors":
        if recipe.steps or recipe.supervision.method != "supervised":
            raise UsageError(
                f"{name} takes each {wanted} whole. Remove the preprocessing steps and supervision."
            )
        if distance := STRUCTURE_DISTANCES.get(getattr(learner, "distance", "")):
            key = ("checked", work.dataset.digest, learner.distance)
            work.memo.get(key, lambda: distance.check(work.dataset.inputs.objects))


def check_preprocessing(recipe: Recipe, work: Work) -> None:
    if recipe.encoding.hog:
        check_hog(recipe.encoding.hog, work.dataset.inputs)
    for step in recipe.steps:
        name = type(step.prototype).__name__
        if not hasattr(step.prototype, "transform") or not hasattr(step.prototype, "__sklearn_tags__"):
            raise UsageError(f"preprocess: {name} is not a scikit-learn transformer. Name one that is.")
        needs_target = get_tags(step.prototype).target_tags.required
        if (needs_target and not work.task.supervised) or (
            name == "Fisher" and work.task.target_kind != "classes"
        ):
            raise UsageError(
                f"preprocess: {name} needs a target that {work.task.name} lacks. Use preprocess=pca."
            )


def looks_at_target(recipe: Recipe) -> bool:
    return any(get_tags(step.prototype).target_tags.required for step in recipe.steps)


def check_supervision(recipe: Recipe, task: Task) -> None:
    method = recipe.supervision.method
    if method != "supervised" and not task.semi_supervised:
        raise UsageError(f"supervision={method} is for classification with one target. Remove it.")
    if method == "self_training" and not hasattr(recipe.learner.prototype, "predict_proba"):
        raise UsageError(
            "supervision=self_training needs a classifier with posteriors, such as logistic or knn."
        )


def check_size(group: str, recipe: Recipe, rows: int, part: str) -> None:
    learner = recipe.learner.prototype
    sizes: dict[str, Any] = {"k": learner.k} if isinstance(learner, Neighbourly) else {}
    sizes["clusters"] = recipe.learner.config.get("clusters", 0)
    for key, size in sizes.items():
        if size > rows:
            raise UsageError(
                f"{group}.{key}={size} is more than the {rows:,} rows of the smallest {part}. "
                f"Use at most {rows}."
            )


def check_metric(name: str, key: str, work: Work, extra: Sequence[str]) -> None:
    task = work.task
    known = [
        *(metric for members in task.assessment.families.values() for metric in members),
        "test_rows",
        *extra,
    ]
    if name not in known and name not in class_metrics(task, work.dataset):
        raise UsageError(f"{key}: {task.name} has no metric '{name}'. {suggestion(name, known)}")


def class_metrics(task: Task, dataset: Dataset) -> list[str]:
    return [
        f"class/{label}/{name}" for label in dataset.classes for name in task.presets.get("per_class", ())
    ]


def rare_class_alerts(config: schema.SplitterConfig, work: Work) -> list[str]:
    dataset, folds = work.dataset, getattr(config, "folds", 2)
    if work.task.target_kind != "classes":
        return []
    alerts = []
    if config.method != "predefined" and len(rare := np.flatnonzero(dataset.class_counts < folds)):
        named = listing(
            f"'{dataset.classes[code]}' ({counted(dataset.class_counts[code], 'row')})" for code in rare
        )
        alerts.append(
            f"Too few rows to be in every {'fold' if hasattr(config, 'folds') else 'part'}: class {named}."
        )
    if dataset.test_start is not None:
        unseen = sorted(
            set(range(len(dataset.classes))) - set(np.unique(dataset.targets[: dataset.test_start]))
        )
        if unseen:
            alerts.append(
                f"Only the test file has the class {listing(dataset.classes[code] for code in unseen)}."
            )
    return alerts
