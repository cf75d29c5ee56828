"""What can be known to be wrong with a job before anything is fitted."""

import re
from collections.abc import Sequence

from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.utils import get_tags

from prexp.core import schema
from prexp.core.errors import UsageError
from prexp.core.labels import find_label
from prexp.features import Fisher
from prexp.features.gradients import check_hog
from prexp.fitting.cases import check_groups_are_cases
from prexp.fitting.fits import class_weights
from prexp.fitting.recipe import Recipe
from prexp.fitting.task import Task
from prexp.learners.adapters import adapter_of
from prexp.runner.staking import check_stands_alone
from prexp.splitters import Splitter

_METHODS_FOR = {
    "table": "any classifier but hmm and grammar, and the distances for vectors, such as euclidean",
    "string": "classifier=grammar, classifier.distance=edit or tree_edit, or a method for tables, on TF-IDF",
    "sequence": "classifier=hmm, or classifier=knn with classifier.distance=dtw",
    "graph": "classifier.distance=graph_edit, or any method for tables, on Weisfeiler-Lehman counts",
}
_TAKE_WEIGHTS = {
    "classifier": "logistic, forest, boosting, svm, tree or mlp",
    "regressor": "ridge, boosting or svr",
    "clusterer": "kmeans",
}
_TAKEN = ("vectors", "table", "string", "sequence", "graph")


def check_test_file(config: schema.JobConfig, splitter: Splitter) -> None:
    if getattr(config.dataset, "test_path", None) and not splitter.takes_test_file:
        raise UsageError(
            f"splitter={splitter.method} would ignore dataset.test_path. "
            "Add splitter=predefined, or remove the test file."
        )


def check_one_target(candidates: Sequence[schema.JobConfig]) -> None:
    if len({(one.decision.metric, one.decision.value) for one in candidates}) > 1:
        raise UsageError(
            "selection.grid: a target is a promise, and not something to select. Compare targets with -m."
        )


def check_cases(config: schema.JobConfig, task: Task) -> None:
    if not task.supervised:
        raise UsageError(
            f"metric.unit=group takes a mean over each group, which {task.name} lacks. Remove it."
        )
    check_groups_are_cases(task.dataset, task.usable_rows, config.cost.columns)


def check_plot_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w-]{0,99}", name):
        raise UsageError(f"metric.plots: '{name}' names a file, so use only letters, digits, _ and - in it.")


def check_learner_type(group: str, learner: BaseEstimator) -> None:
    name = type(learner).__name__
    if not hasattr(learner, "__sklearn_tags__"):
        raise UsageError(
            f"{group}._target_: {name} is not a scikit-learn estimator. Derive it from BaseEstimator."
        )
    if is_classifier(learner):
        proper = "classifier"
    elif is_regressor(learner):
        proper = "regressor"
    elif group == "classifier":
        raise UsageError(
            f"classifier._target_: {name} is not a classifier. "
            "Derive it from ClassifierMixin, then BaseEstimator."
        )
    else:
        proper = group
    if proper != group:
        raise UsageError(f"{group}._target_: {name} is not a {group}. Put it under {proper}.")
    if (takes := adapter_of(learner).takes) not in _TAKEN:
        raise UsageError(f"{name}.takes is {takes!r}. Make it one of: {', '.join(_TAKEN)}.")


def check_recipe(group: str, recipe: Recipe, task: Task) -> None:
    check_stands_alone(recipe, task)
    _check_inputs(recipe, task)
    _check_steps(recipe, task)
    _check_supervision(recipe, task)
    if task.dataset.weights is not None:
        _check_takes_weights(group, recipe)
    for name, weights in class_weights(recipe.learner.prototype).items():
        if isinstance(weights, dict) and task.target_kind == "classes":
            for label in weights:
                find_label(str(label), task.dataset.classes, f"{group}.{name}")


def _check_inputs(recipe: Recipe, task: Task) -> None:
    adapter, inputs = recipe.adapter, task.dataset.inputs
    if adapter.takes in ("vectors", "table"):
        suits, taken = inputs.kind != "sequence", "tables, texts, images and graphs"
    else:
        suits, taken = inputs.kind == adapter.takes, f"{adapter.takes}s"
    if not suits:
        distance = recipe.learner.config.get("distance")
        method = f"{adapter.name} with distance={distance}" if distance else adapter.name
        cure = _METHODS_FOR.get(inputs.kind, _METHODS_FOR["table"])
        if adapter.takes == "string" and inputs.kind == "table":
            cure += ". For a column of strings, name it in dataset.text, and the other inputs in dataset.drop"
        raise UsageError(
            f"{method} takes {taken}, and this data is of the kind '{inputs.kind}'. For that, use {cure}."
        )
    prepared = recipe.steps or recipe.takes == "table" or recipe.supervision.method != "supervised"
    if adapter.takes not in ("vectors", "table") and prepared:
        raise UsageError(
            f"{adapter.name} takes each {adapter.takes} whole. "
            "Remove the preprocessing steps and supervision."
        )
    # Checking every tree or graph is slow, and its outcome is the same for each k.
    task.memo.get(("checked", task.dataset.digest, recipe.learner_key), lambda: adapter.check_inputs(inputs))


def _check_steps(recipe: Recipe, task: Task) -> None:
    if recipe.encoding.hog:
        check_hog(recipe.encoding.hog, task.dataset.inputs)
    for step in (step.prototype for step in recipe.steps):
        adapter = adapter_of(step)
        if adapter.is_sampler:
            suits = task.supervised
        elif not hasattr(step, "transform") or not hasattr(step, "__sklearn_tags__"):
            raise UsageError(
                f"preprocess: {adapter.name} is neither a scikit-learn transformer nor a sampler. "
                "Name one that is."
            )
        elif isinstance(step, Fisher):
            suits = task.target_kind == "classes"
        else:
            suits = task.supervised or not get_tags(step).target_tags.required
        if not suits:
            raise UsageError(
                f"preprocess: {adapter.name} needs a target that {task.name} lacks. Use preprocess=pca."
            )


def _check_supervision(recipe: Recipe, task: Task) -> None:
    method = recipe.supervision.method
    if method != "supervised" and not task.semi_supervised:
        raise UsageError(f"supervision={method} is for classification with one target. Remove it.")
    if method == "self_training" and not hasattr(recipe.learner.prototype, "predict_proba"):
        raise UsageError(
            "supervision=self_training needs a classifier with posteriors, such as logistic or knn."
        )


def _check_takes_weights(group: str, recipe: Recipe) -> None:
    for adapter in (adapter_of(step.prototype) for step in recipe.steps):
        if adapter.is_sampler:
            raise UsageError(
                f"dataset.weight: the rows that {adapter.name} makes have no weights. Remove one of the two."
            )
    if recipe.supervision.method != "supervised":
        raise UsageError(
            f"dataset.weight: supervision={recipe.supervision.method} takes no weights. Remove either."
        )
    if not recipe.adapter.weight_keyword:
        raise UsageError(
            f"dataset.weight: {recipe.adapter.name} cannot take weights. Choose a {group} whose fit has "
            f"sample_weight, such as {_TAKE_WEIGHTS[group]}, or set dataset.weight=none."
        )


def check_rows(group: str, recipes: Sequence[Recipe], rows: int, part: str) -> None:
    for recipe in recipes:
        if any(adapter_of(step.prototype).is_sampler for step in recipe.steps):
            continue  # which may add rows
        for name, size in recipe.adapter.fewest_rows().items():
            if size > rows:
                key = (
                    f"{group}.{name}" if name in recipe.learner.config else f"{recipe.adapter.name}'s {name}"
                )
                raise UsageError(
                    f"{key}={size} is more than the {rows:,} rows of the smallest {part}. Use at most {rows}."
                )
