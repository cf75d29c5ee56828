"""Every classifier, splitter and reader, against plain scikit-learn. Usage: wide.py [WORD ...]"""

import sys
import tempfile
from pathlib import Path

import inputs
from timing import PEERS, PREXP, empty_store, timed

# The second name is the nearest that scikit-learn has, where it has one.
OWN = {"rda": "qda", "parzen": None, "gmm": None, "subspace": None}
SHARED = (
    "majority",
    "knn",
    "lda",
    "qda",
    "nearest_mean",
    "naive_bayes",
    "logistic",
    "mlp",
    "svm",
    "adaboost",
    "boosting",
    "forest",
    "tree",
)


def cases(folder):
    small, large, huge = (inputs.table(folder, rows, 30, 3) for rows in (300, 10_000, 300_000))
    for name in ("majority", "knn", "forest"):
        yield name, "kfold", small
    for name in (*SHARED, *OWN):
        yield name, "kfold", large
    for name in ("lda", "qda", "nearest_mean", "naive_bayes", "logistic"):
        yield name, "kfold", huge
    for name in ("logistic", "boosting"):
        yield name, "holdout", huge
    for splitter in ("holdout", "subsample", "bootstrap"):
        yield "knn", splitter, large
    for name in ("knn", "lda"):
        yield name, "loo", inputs.table(folder, 2000, 30, 3)
    for path in inputs.formats(folder, inputs.table(folder, 30_000, 30, 3)):
        yield "majority", "holdout", path


def main(words):
    print("| Classifier | Splitter | Data | Command | Python API | scikit-learn |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        store = empty_store(Path(scratch))
        for name, splitter, path in cases(Path(scratch)):
            title = f"| {name} | {splitter} | {path.name} |"
            if words and not any(word in title for word in words):
                continue
            overrides = ["dataset=file", f"dataset.path={path}", f"classifier={name}", f"splitter={splitter}"]
            commands = [(*PREXP, *overrides), (sys.executable, "-c", f"import prexp; prexp.run({overrides})")]
            if peer := OWN.get(name, name):
                commands.append((sys.executable, PEERS / "plain.py", peer, splitter, path))
            print(
                title, *(f"{timed(one, store, repeat=False).seconds:.1f} s |" for one in commands), flush=True
            )


if __name__ == "__main__":
    main(sys.argv[1:])
