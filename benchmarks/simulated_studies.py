"""Made-up studies whose truth is known, for verdicts.py.

Two rivals are one learner on two halves of the columns. The halves are alike, unless a cell says otherwise,
so neither rival is better. The fits are plain NumPy and scikit-learn, to be quick.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtri
from sklearn.tree import DecisionTreeClassifier

from prexp.core.prediction import Prediction

Model = Callable[[np.ndarray], np.ndarray]  # gives the posterior of class 1
FOLDS, GROUP_ROWS = 5, 5


@dataclass(frozen=True)
class Cell:
    learner: str
    rows: int
    design: str
    metric: str = "accuracy"
    best: float = 0.8  # the accuracy of Bayes's rule on a rival's columns, with equal priors
    second_best: float | None = None  # the same for the second rival, where it is worse
    positives: float = 0.5
    miss_cost: float = 1.0
    columns: int = 4
    recall: float | None = None  # to be reached by a threshold that is fitted on the training rows


class Study(NamedTuple):
    """Rows, and what models said of them."""

    targets: np.ndarray
    groups: np.ndarray | None
    predictions: list[Prediction]
    test_to_train: float = 0.0


def lda(x: np.ndarray, y: np.ndarray, random: np.random.Generator) -> Model:
    means = np.array([x[y == 0].mean(axis=0), x[y == 1].mean(axis=0)])
    centred = x - means[y]
    slopes = np.linalg.solve(centred.T @ centred / (len(y) - 2), means[1] - means[0])
    offset = np.log(y.mean() / (1 - y.mean())) - slopes @ means.mean(axis=0)
    return lambda new: expit(new @ slopes + offset)


def nearest_neighbour(x: np.ndarray, y: np.ndarray, random: np.random.Generator) -> Model:
    half_squares = (x**2).sum(axis=1) / 2
    return lambda new: y[(new @ x.T - half_squares).argmax(axis=1)].astype(float)


def neighbours(count: int, x: np.ndarray, y: np.ndarray, random: np.random.Generator) -> Model:
    half_squares = (x**2).sum(axis=1) / 2
    return lambda new: y[np.argpartition(half_squares - new @ x.T, count, axis=1)[:, :count]].mean(axis=1)


def forest(x: np.ndarray, y: np.ndarray, random: np.random.Generator) -> Model:
    """Fifteen deep trees on bootstrap samples."""
    trees = []
    while len(trees) < 15:
        sample = random.integers(len(y), size=len(y))
        if np.ptp(y[sample]):
            trees.append(deep_tree(x[sample], y[sample], random))
    return lambda new: np.mean([tree(new) for tree in trees], axis=0)


def deep_tree(x: np.ndarray, y: np.ndarray, random: np.random.Generator) -> Model:
    tree = DecisionTreeClassifier(random_state=random.integers(2**31))
    tree.fit(x.astype(np.float32), y, check_input=False)
    return lambda new: tree.predict_proba(new.astype(np.float32), check_input=False)[:, 1]


def mlp(x: np.ndarray, y: np.ndarray, random: np.random.Generator) -> Model:
    """Sixteen rectified units from a random start, by gradient descent with momentum and no penalty."""

    def with_bias(inputs: np.ndarray) -> np.ndarray:
        return np.column_stack([inputs, np.ones(len(inputs))])

    inputs = with_bias(x)
    first, second = random.normal(0, 0.7, (inputs.shape[1], 16)), random.normal(0, 0.3, 16)
    first_speed, second_speed = np.zeros_like(first), np.zeros_like(second)
    for _ in range(80):
        hidden = np.maximum(inputs @ first, 0)
        errors = (expit(hidden @ second) - y) * (0.5 / len(y))
        first_speed = 0.9 * first_speed - (inputs.T * errors) @ (hidden > 0) * second
        second_speed = 0.9 * second_speed - errors @ hidden
        first += first_speed
        second += second_speed
    return lambda new: expit(np.maximum(with_bias(new) @ first, 0) @ second)


LEARNERS = {
    "LDA": lda,
    "1-NN": nearest_neighbour,
    "5-NN": partial(neighbours, 5),
    "15-NN": partial(neighbours, 15),
    "tree": deep_tree,
    "forest": forest,
    "MLP": mlp,
}


def drawn(
    cell: Cell, rows: int, group_rows: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each rival's inputs, and the targets. A group has one class, and half of its noise in common."""
    targets = np.zeros(1, int)
    while np.bincount(targets, minlength=2).min() < FOLDS:
        targets = (random.random(rows // group_rows) < cell.positives).astype(int)
    targets = np.repeat(targets, group_rows)
    noise = random.normal(size=(2, rows, cell.columns))
    if group_rows > 1:
        shared = random.normal(size=(2, rows // group_rows, cell.columns))
        noise = (noise + np.repeat(shared, group_rows, axis=1)) / np.sqrt(2)
    shifts = 2 * ndtri([cell.best, cell.second_best or cell.best]) / np.sqrt(cell.columns)
    return noise + shifts[:, None, None] * (targets[:, None] - 0.5), targets


def splits_of(
    design: str, targets: np.ndarray, random: np.random.Generator
) -> list[tuple[np.ndarray, np.ndarray]]:
    """The training rows and the test rows of each split."""
    rows = np.arange(len(targets))

    def stratified(parts: int, group_rows: int = 1) -> np.ndarray:
        classes = targets[::group_rows]
        places = np.argsort(np.lexsort([random.random(len(classes)), classes]))
        return np.repeat(places % parts, group_rows)

    if design == "time":
        return [(rows[: test[0]], test) for test in np.array_split(rows, FOLDS + 1)[1:]]
    if design == "holdout":
        tests = [stratified(10) % 3 == 1]
    elif design == "leave-one-out":
        tests = list(np.eye(len(rows), dtype=bool))
    else:
        repeats = 5 if design == "repeated" else 1
        folds = [stratified(FOLDS, GROUP_ROWS if design == "grouped" else 1) for _ in range(repeats)]
        tests = [fold == number for fold in folds for number in range(FOLDS)]
    return [(rows[~test], rows[test]) for test in tests]


def simulated(cell: Cell, random: np.random.Generator) -> tuple[Study, Study]:
    """The study, and the first rival's models on many new rows, which tell how good they really are."""
    is_grouped = cell.design == "grouped"
    inputs, targets = drawn(cell, cell.rows, GROUP_ROWS if is_grouped else 1, random)
    splits = splits_of(cell.design, targets, random)
    shares = np.array([np.bincount(targets[train], minlength=2) / len(train) for train, _ in splits])

    def prediction(rival: int, x: np.ndarray, parts: list[np.ndarray]) -> Prediction:
        models = rivals[rival]
        scores = np.concatenate([model(x[part]) for model, part in zip(models, parts, strict=True)])
        sizes = np.array([len(part) for part in parts])
        posteriors = np.column_stack([1 - scores, scores])
        whole = Prediction(np.concatenate(parts), sizes, posteriors, "posterior", shares, ({},) * len(parts))
        if cell.recall is None:
            return whole
        positives = [inputs[rival][train[targets[train] == 1]] for train, _ in splits]
        thresholds = [
            np.quantile(model(rows), 1 - cell.recall) for model, rows in zip(models, positives, strict=True)
        ]
        return replace(whole, own_decisions=(scores >= np.repeat(thresholds, sizes)).astype(int))

    fit = LEARNERS[cell.learner]
    rivals = [[fit(x[train], targets[train], random) for train, _ in splits] for x in inputs]
    tests = [test for _, test in splits]
    study = Study(
        targets,
        np.arange(cell.rows) // GROUP_ROWS if is_grouped else None,
        [prediction(rival, x, tests) for rival, x in enumerate(inputs)],
        sum(map(len, tests)) / sum(len(train) for train, _ in splits),
    )
    new_inputs, new_targets = drawn(cell, 20 * cell.rows, 1, random)
    parts = np.array_split(np.arange(len(new_targets)), len(splits))
    return study, Study(new_targets, None, [prediction(0, new_inputs[0], parts)])
