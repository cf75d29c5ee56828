"""The benchmark's rows that have a peer: prexp's arguments, and the scripts that do the same work."""

import json
import sys
from importlib.util import find_spec
from typing import NamedTuple

import inputs
import numpy as np
from timing import PATIENCE, PEERS

K10 = [1, 3, 5, 8, 10, 12, 15, 20, 50, 100]
# The peer applies costs to raw posteriors, and both sides must do the same work.
UNCALIBRATED = "calibration=none"
# scikit-learn's scaler lets through the test values of a column that was constant in training.
AS_THE_SCALER = "preprocess.zero_constant=false"
# Libraries differ in which of several equally near neighbours they take, and in how they settle a vote.
TIED_NEIGHBOURS = 0.002
ONE_IRIS_AT_A_COST_OF_10 = 10 / 150
ROUNDING = 0.0005
# The two sides draw other inner folds, trials, samples or first weights.
OTHER_DRAWS = 0.02
TUNED = "knn,logistic,svm,tree,boosting"
# Each learner's main parameters, and rows enough to make one wait.
GRIDS = {
    "lda": {"shrinkage": [0.0, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 1.0]},
    "qda": {"shrinkage": [0.01, 0.02, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 1.0]},
    "logistic": {"C": [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0]},
    "tree": {"max_depth": [3, 6, 10, 20], "min_samples_leaf": [1, 5, 20]},
    "forest": {"n_estimators": [25, 50, 100], "min_samples_leaf": [1, 5]},
    "adaboost": {"n_estimators": [10, 25, 50, 100]},
    "boosting": {"max_iter": [25, 50, 100], "learning_rate": [0.05, 0.2]},
    "mlp": {"alpha": [0.001, 0.1, 1.0]},
}
ROWS = {"lda": 200_000, "qda": 200_000, "logistic": 200_000, "tree": 20_000, "mlp": 2000}


class Contest(NamedTuple):
    name: str
    arguments: tuple
    peers: list  # commands, of which the fastest counts
    tolerance: float | None = TIED_NEIGHBOURS  # of the answers; None: they answer other questions
    by_mean: bool = False  # prexp's mean error must be no worse, and single jobs may differ
    default: tuple = ()  # the arguments under default settings, where those do more than the peer
    patience: int = PATIENCE


def file(path, target=None):
    return "dataset=file", f"dataset.path={path}", *([] if target is None else [f"dataset.target={target}"])


def listed(values):
    return ",".join(map(str, values))


def swept(grid, group="classifier"):
    return "-m", *(f"{group}.{name}={listed(values)}" for name, values in grid.items())


def nested(grid):
    ranges = (f"+selection.grid.classifier.{name}=[{listed(values)}]" for name, values in grid.items())
    return "selection=nested", *ranges


def matrices(count, classes):
    """Missing the last class gets dearer and dearer."""
    dearer = [
        (1 - np.eye(classes, dtype=int)) * np.append(np.ones(classes - 1, int), cost)[:, None]
        for cost in range(1, count + 1)
    ]
    return ",".join(str(matrix.tolist()).replace(" ", "") for matrix in dearer)


def script(name, *arguments):
    return sys.executable, PEERS / f"{name}.py", *arguments


def tracked(*overrides):
    """The peer under each of Hydra's two local launchers."""
    launchers = ([], ["hydra/launcher=joblib"]) if "-m" in overrides else ([],)
    return [script("tracked", "store=STORE", *launcher, *overrides) for launcher in launchers]


def grid_search(learner, grid, path, target=None, options=()):
    column = -1 if target is None else target
    return [script("grid_search", learner, json.dumps(grid), path, f"--target={column}", *options)]


def intelex(*arguments, options=()):
    """Its classifiers have threads of their own, so it is tried with and without more processes."""
    both = [(*options, "--intelex", f"--processes={count}") for count in (1, -1)]
    return [grid_search(*arguments, options=one)[0] for one in both]


def k10_tables(folder, reference):
    """By name, each with its target."""
    public = reference and {
        "letter": (reference / "letter-recognition.data", 0),
        "MNIST": (reference / "mnist_5k.csv.gz", None),
    }
    return {**(public or {}), "40,000 × 64": (inputs.table(folder, 40_000, 64, 5), None)}


def k10(path, target=None):
    return *swept({"k": K10}), *file(path, target), AS_THE_SCALER


def against_the_tracked_script(folder, reference):
    for name, (path, target) in k10_tables(folder, reference).items():
        column = f"target={-1 if target is None else target}"
        yield Contest(
            f"k10, {name}", k10(path, target), tracked(f"path={path}", column, f"k={listed(K10)}", "-m")
        )
    path, costs = inputs.table(folder, 30_000, 30, 2), matrices(20, 2)
    own = ("-m", *file(path), "classifier=boosting", "cost.labels=[0,1]", f"cost.matrix={costs}")
    yield Contest(
        "20 cost matrices, boosting, 30,000 × 30",
        (*own, UNCALIBRATED),
        tracked(f"path={path}", "model=boosting", f"cost={costs}", "-m"),
        default=own,
    )
    costs = matrices(10, 3)
    own = (
        "-m",
        "classifier.k=range(1,21)",
        "cost.labels=[setosa,versicolor,virginica]",
        f"cost.matrix={costs}",
    )
    yield Contest(
        "200 jobs (20 k × 10 cost matrices), iris",
        (*own, UNCALIBRATED, "classifier.ties=first"),
        tracked("k=range(1,21)", f"cost={costs}", "-m"),
        ONE_IRIS_AT_A_COST_OF_10,
        default=own,
    )
    yield Contest("one run, iris", (), tracked())


def neighbours(folder, reference):
    grid, tables = {"n_neighbors": K10}, k10_tables(folder, reference)
    tables.pop("MNIST", None)
    for name, table in tables.items():
        yield Contest(f"k10, {name}, GridSearchCV", k10(*table), grid_search("knn", grid, *table))
        if find_spec("sklearnex"):
            yield Contest(f"k10, {name}, intelex", k10(*table), intelex("knn", grid, *table))
    if reference:
        letter, digits = tables["letter"], reference / "optdigits.tra"
        yield Contest(
            "nested k10, letter, GridSearchCV",
            (*nested({"k": K10}), *file(*letter)),
            grid_search("knn", grid, *letter, options=["--nested"]),
        )
        yield Contest(
            "leave-one-out k10, optdigits, GridSearchCV",
            (*swept({"k": K10}), *file(digits), "splitter=loo", "preprocess=none"),
            grid_search("knn", grid, digits, options=["--loo"]),
            patience=60,
        )
    for name, distance, path, key in (
        ("DTW, 600 sequences", "dtw", inputs.sequences(folder), "dataset.sequence=series"),
        ("edit distance, 3,000 strings", "edit", inputs.strings(folder), "dataset.text=dna"),
    ):
        yield Contest(
            f"k10, {name}, a plain loop",
            (
                *swept({"k": K10}),
                *file(path),
                key,
                f"classifier.distance={distance}",
                "classifier.ties=first",
            ),
            [script("distance_loop", distance, path, listed(K10))],
        )


def kernels(folder, reference):
    grid = {"C": [0.1, 1.0, 10.0, 100.0, 1000.0], "gamma": [0.0001, 0.0003, 0.001, 0.003, 0.01]}
    path = inputs.public(folder, reference, "mnist", 3000)
    own = (*file(path), "classifier=svm", AS_THE_SCALER)
    for name, arguments, options, tolerance in (
        ("SVM, 5 C × 5 gamma, 3,000 MNIST rows", swept(grid), (), TIED_NEIGHBOURS),
        ("the same SVMs, nested 5 × 5", nested(grid), ["--nested"], OTHER_DRAWS),
    ):
        peers = {"GridSearchCV": grid_search("svm", grid, path, options=options)}
        if find_spec("sklearnex"):
            peers["intelex"] = intelex("svm", grid, path, options=options)
        for peer, commands in peers.items():
            yield Contest(f"{name}, {peer}", (*arguments, *own), commands, tolerance)


def paths(folder):
    path = inputs.numbers(folder, 40_000, 400)
    for name, ends in (("ridge", (0.01, 1e5)), ("lasso", (1e-4, 1))):
        grid = {"alpha": [float(f"{alpha:.3g}") for alpha in np.geomspace(*ends, 30)]}
        own = (*swept(grid, "regressor"), *file(path), f"regressor={name}")
        title = f"{name}, 30 alphas, 40,000 × 400"
        yield Contest(f"{title}, GridSearchCV", own, grid_search(name, grid, path), ROUNDING)
        peer = [script("paths", name, listed(grid["alpha"]), path)]
        # RidgeCV is fast only under leave-one-out.
        yield Contest(f"{title}, {name.title()}CV", own, peer, ROUNDING if name == "lasso" else None)


def tuning_and_shared_solvers(folder, reference):
    if reference:
        yield from kernels(folder, reference)
    yield from paths(folder)
    if reference:
        tables = listed(inputs.public(folder, reference, name) for name in ("raisin", "heart_scale"))
        yield Contest(
            "five tuned learners on raisin and heart, nested Optuna",
            ("-m", *file(tables), f"classifier={TUNED}", "selection=tuned"),
            [script("tuned", tables, TUNED)],
            OTHER_DRAWS / 2,
            by_mean=True,
        )


def other_learners(folder, reference):
    for name, grid in GRIDS.items():
        rows = ROWS.get(name, 5000)
        path = inputs.table(folder, rows, 30, 3)
        keys = " × ".join(f"{len(values)} `{key}`" for key, values in grid.items())
        keys += f", {rows:,} × 30"
        own = (*swept(grid), *file(path), f"classifier={name}")
        yield Contest(f"{name}, {keys}", own, grid_search(name, grid, path), OTHER_DRAWS)
        if name == "logistic":
            peer = [script("paths", name, listed(grid["C"]), path)]
            yield Contest(f"{name}, {keys}, LogisticRegressionCV", own, peer, OTHER_DRAWS)


TABLES = {
    "Against the tracked script": against_the_tracked_script,
    "Neighbours, against scripts that log nothing": neighbours,
    "Kernels, paths and tuning, against scripts that log nothing": tuning_and_shared_solvers,
    "Other learners, against GridSearchCV": other_learners,
}
