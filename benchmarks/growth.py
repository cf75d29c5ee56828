"""The benchmark's rows that have no peer: a second run, ten times the size, and the extremes."""

import inputs
from contests import file
from timing import PREXP, new_study, timed_in

COSTS = ("cost.labels=[0,1]", "cost.matrix=[[0,1],[10,0]]")
OWN_PARTS = (
    "preprocess=raw",
    "classifier._target_=sklearn.ensemble.ExtraTreesClassifier",
    "splitter._target_=sklearn.model_selection.KFold",
)
# Each with its usual rows.
READY_STUDIES = {
    "fraud": 20_000,
    "clinical": 2400,
    "words": 4000,
    "field": 4096,
    "reading": 400,
    "grammar": 300,
    "costly_tests": 2400,
}


def in_turn(commands, store):
    """The seconds of each of prexp's commands, run once and in one folder."""
    with new_study(store) as folder:
        return [timed_in(folder, (*PREXP, *arguments)).seconds for arguments in commands]


def again(folder):
    """The name of each row, and its first and second commands."""
    forest = (*file(inputs.table(folder, 30_000, 30, 2)), "classifier=forest", COSTS[0])
    yield (
        "a new cost matrix on a forest, 30,000 × 30",
        (*forest, COSTS[1]),
        (*forest, "cost.matrix=[[0,1],[4,0]]"),
    )


def studies(folder):
    """Names, and for a multiple of the usual size, a command for each name."""

    def table(times, rows=10_000):
        return inputs.table(folder, rows * times, 30, 2)

    def stored(times):
        data = inputs.as_csv(table(times))
        return [
            ("-m", *file(data), "classifier=lda,qda,logistic", *COSTS, "hydra.sweep.dir=outputs/study"),
            ("compare", "outputs/study", "--metric", "roc_auc"),
            ("predict", "outputs/study/jobs/002", data, "-o", "new.csv"),
            ("reproduce", "outputs/study"),
        ]

    yield (
        [
            "three calibrated classifiers, 10,000 × 30",
            "`compare --metric roc_auc` on them",
            "`predict` with one of them, on as many rows",
            "`reproduce` of all three",
        ],
        stored,
    )
    yield (
        ["a user's estimator and splitter on the raw table, 2,000 × 30"],
        lambda times: [(*file(table(times, 2000)), *OWN_PARTS)],
    )
    for name, rows in READY_STUDIES.items():
        yield (
            [f"`experiment={name}`, {rows:,} rows"],
            lambda times, name=name, rows=rows: [(f"experiment={name}", f"dataset.rows={rows * times}")],
        )
    yield (
        ["100 jobs, iris"],
        lambda times: [("-m", "classifier.k=range(1,21)", f"seed=range(0,{5 * times})")],
    )


def extremes(folder):
    """The name of each row, a function that gives prexp's arguments, and its exit status."""
    yield "`prexp --help`", lambda: ["--help"], 0
    yield "a config error", lambda: ["classifier.kk=3"], 2
    yield "LDA, 100,000 × 50", lambda: (*file(inputs.table(folder, 100_000, 50, 5)), "classifier=lda"), 0
    yield "LDA, 1,000,000 × 50", lambda: (*file(inputs.table(folder, 1_000_000, 50, 5)), "classifier=lda"), 0
    yield "k-NN, 200,000 × 64", lambda: file(inputs.table(folder, 200_000, 64, 5)), 0
