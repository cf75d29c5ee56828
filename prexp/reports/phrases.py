"""The words that a methods section has for prexp's parts. A part that is not here goes by its own name."""

import re
from collections.abc import Mapping
from typing import Any

from prexp.core.errors import counted
from prexp.core.settings import shown

# By the last word of the `_target_`.
_PARTS = {
    "KNN": "k-NN, the k-nearest-neighbour rule",
    "KNNRegressor": "k-NN regression",
    "LDA": "linear discriminant analysis",
    "QDA": "quadratic discriminant analysis",
    "RDA": "regularised discriminant analysis",
    "GMM": "a Gaussian mixture for each class",
    "HMM": "a hidden Markov model for each class",
    "NaiveBayes": "naive Bayes",
    "NearestMean": "the nearest class mean",
    "Parzen": "Parzen windows",
    "Subspace": "the subspace method",
    "LogisticRegression": "logistic regression",
    "SVC": "a support vector machine",
    "SVR": "support vector regression",
    "DecisionTreeClassifier": "a decision tree",
    "RandomForestClassifier": "a random forest",
    "AdaBoostClassifier": "AdaBoost",
    "HistGradientBoostingClassifier": "histogram gradient boosting",
    "HistGradientBoostingRegressor": "histogram gradient boosting",
    "LGBMClassifier": "LightGBM",
    "XGBClassifier": "XGBoost",
    "MLPClassifier": "a multi-layer perceptron",
    "MLPRegressor": "a multi-layer perceptron",
    "DummyClassifier": "a baseline that ignores the inputs",
    "LinearRegression": "least squares",
    "Ridge": "ridge regression",
    "Lasso": "the lasso",
    "kmeans": "k-means",
    "mixture": "a Gaussian mixture",
    "agglomerative": "agglomerative clustering",
    "Grammar": "a stochastic grammar for each class",
    "Sequential": "a sequential policy that buys columns one at a time",
    "Pca": "principal component analysis",
    "Fisher": "projection on Fisher's discriminant directions",
    "KBest": "selection of the columns with the highest F statistic",
    "Polynomial": "polynomial features",
}
_LIBRARIES = ("prexp", "sklearn", "lightgbm", "xgboost")

# By the data set's keys.
COLUMN_KEYS = {
    "time": "The rows were ordered by {}.",
    "position": "The rows were placed by {}.",
    "weight": "The rows were weighted by {}.",
    "subgroups": "Subgroups were formed by {}.",
}
# By the columns' roles.
ENCODINGS = {
    "category": "Categories were encoded as indicators.",
    "graph": "Graphs were described by counts of their Weisfeiler-Lehman subtrees.",
}
MAY_GO_WHOLE = {"text", "graph"}
GAPS = {False: "filled with the mean", True: "left to the pipeline"}  # by whether it keeps them
SCALED_ROLES = {"number", "date"}
_SCALES = {"standard": "standardised", "minmax": "scaled to the range 0 to 1", "none": "left unscaled"}
# By the keys of `preprocess`.
DESCRIPTORS = {
    "hog": "Images were described by histograms of oriented gradients{}.",
    "embed": "The inputs were embedded by a pretrained model{}.",
}
# By config group: the method that does nothing worth a sentence, and how a sentence on any other begins.
OTHER_STEPS = {
    "supervision": ("supervised", "Unlabelled rows were used by"),
    "calibration": ("auto", "The scores became posteriors by"),
    "context": ("none", "Neighbouring rows were decided together by"),
}
METHODS = {
    "self_training": "self-training",
    "label_spreading": "label spreading",
    "gan": "a semi-supervised generative adversarial network",
    "none": "the learner's own means, with no calibration",
    "sigmoid": "Platt's sigmoid, fitted on inner folds",
    "isotonic": "isotonic regression, fitted on inner folds",
    "softmax": "a soft-max",
    "markov": "a Markov chain over their labels",
    "lexicon": "a lexicon of the allowed sequences",
    "mrf": "a Markov random field",
}
SEARCHES = {
    "tpe": "a search by a tree-structured Parzen estimator",
    "random": "a random search",
    "halving": "a search by successive halving",
}
RULES = {
    "bayes": "Each row got the decision of least expected cost (Bayes's rule)",
    "map": "Each row got the class with the highest posterior",
    "margin": "Each row got the best-scoring class, and was rejected where its lead was under {gap}",
}
REUSE = {
    "shared": "shared fits with others",
    "cached": "took all scores from the cache of an earlier run",
    "partly cached": "took some scores from the cache of an earlier run",
}


def scaling(scale: str) -> str:
    """What became of the numbers."""
    return _SCALES.get(scale, f"scaled in a way that was {scale}")


def searched(allowed: Mapping[str, Any]) -> str:
    """A range of a search, as in `tuned from 0.1 to 1000 on a log scale`."""
    if values := allowed.get("values"):
        return f"tuned among {', '.join(map(shown, values))}"
    return f"tuned from {allowed['low']:g} to {allowed['high']:g}" + " on a log scale" * allowed.get(
        "log", False
    )


def part_name(target: str) -> str:
    """A user's own class keeps its whole name, even if it ends as one of prexp's does."""
    is_known = target.partition(".")[0] in _LIBRARIES
    return _PARTS.get(target.rpartition(".")[2], target) if is_known else target


def inputs(roles_in_brief: str) -> str:
    """`3 number, 1 category` becomes `3 number columns, 1 category column`."""
    if roles_in_brief.startswith("images"):
        return roles_in_brief
    return re.sub(
        r"(\d[\d,]*) ([^,]+)",
        lambda found: f"{found[0]} column{'' if found[1] == '1' else 's'}",
        roles_in_brief,
    )


def splitter(
    config: Mapping[str, Any], dataset: Mapping[str, Any], has_classes: bool, count: int | None
) -> str:
    """Empty for a splitter of the user's own. `count` is the number of splits, where that is known."""
    size, repeats = config.get("test_size", 0), config.get("repeats", 1)
    unit = "group" if dataset.get("group") else "row"
    held_out = f"{100 * size:g}% of the rows" if size < 1 else counted(size, "row")
    shuffles = config.get("shuffle", True)
    stratified = "stratified " if has_classes and config.get("stratify") else ""
    values = f"of the {count} values" if count else "value"
    words = {
        "kfold": f"{stratified}{config.get('folds')}-fold cross-validation"
        + ("" if shuffles else " without shuffling"),
        "holdout": f"a {stratified}holdout of {held_out}"
        if shuffles
        else f"a holdout of the last {held_out}",
        "subsample": f"a {stratified}random holdout of {held_out}",
        "bootstrap": f"a {stratified}bootstrap that tests the {unit}s left undrawn",
        "loo": f"leave-one-{'group-' if unit == 'group' else ''}out cross-validation",
        "predefined": f"a given test file ({dataset.get('test_path')})",
        "whole": "testing on the training rows",
        "column": f"leaving out each {values} of '{config.get('column')}'",
        "time": f"forward testing on {config.get('folds')} later periods",
    }.get(config.get("method", ""), "")
    if not words:
        return ""
    if repeats > 1:
        words += f", repeated {'twice' if repeats == 2 else f'{repeats:,} times'}"
    for key in ("gap", "window"):
        if config.get(key):
            words += f", with a {key} of {config[key]}"
    if (share := config.get("train_share", 1)) < 1:
        words += f", training on {100 * share:g}% of each training part"
    return words
