"""prexp against hand-written scripts, whole process against whole process. Usage: run.py [WORD ...]

Words choose the rows whose names hold them. docs/performance.md has the method.
"""

import os
import sys
import tempfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import inputs
import numpy as np
from timing import PATIENCE, timed

from prexp.tracking.address import Address
from prexp.tracking.database import open_store

PEERS = Path(__file__).resolve().parent / "peers"
PREXP = (sys.executable, "-m", "prexp")
K10 = "1,3,5,8,10,12,15,20,50,100"
# The peer applies costs to raw posteriors, and both sides must do the same work.
AS_THE_PEER = "calibration=none"
# Libraries differ in which of several equally near neighbours they take.
TIED_NEIGHBOURS = 0.001
ONE_IRIS_AT_A_COST_OF_10 = 10 / 150


def matrices(count, classes):
    """Missing the last class gets dearer and dearer."""
    dearer = [
        (1 - np.eye(classes, dtype=int)) * np.append(np.ones(classes - 1, int), cost)[:, None]
        for cost in range(1, count + 1)
    ]
    return ",".join(str(matrix.tolist()).replace(" ", "") for matrix in dearer)


def tracked(*overrides):
    """The peer under each of Hydra's two local launchers."""
    script = (sys.executable, PEERS / "tracked.py", "store=STORE")
    launchers = ([], ["hydra/launcher=joblib"]) if "-m" in overrides else ([],)
    return [(*script, *launcher, *overrides) for launcher in launchers]


def rows(folder, reference):
    """The name of each row, prexp's arguments, and the peers' commands."""

    def file(path, target=-1):
        return (
            "dataset=file",
            f"dataset.path={path}",
            *([f"dataset.target={target}"] if target >= 0 else []),
        )

    def search(mode, path, target=-1):
        # The patched classifier has threads of its own, so it is tried with and without more processes.
        processes = (1, -1) if mode == "intelex" else (-1,)
        return [
            (sys.executable, PEERS / "grid_search.py", mode, path, target, K10, count) for count in processes
        ]

    sweep = ("-m", f"classifier.k={K10}")
    tables = {"40,000 × 64": (inputs.table(folder, 40_000, 64, 5), -1)}
    if reference:
        tables = {
            "letter": (reference / "letter-recognition.data", 0),
            "MNIST": (reference / "mnist_5k.csv.gz", -1),
            **tables,
        }
    for name, (path, target) in tables.items():
        yield (
            f"k10, {name}",
            (*sweep, *file(path, target)),
            tracked(f"path={path}", f"target={target}", f"k={K10}", "-m"),
        )
    path, costs = inputs.table(folder, 30_000, 30, 2), matrices(20, 2)
    yield (
        "20 cost matrices, boosting, 30,000 × 30",
        ("-m", *file(path), "classifier=boosting", AS_THE_PEER, "cost.labels=[0,1]", f"cost.matrix={costs}"),
        tracked(f"path={path}", "model=boosting", f"cost={costs}", "-m"),
    )
    costs = matrices(10, 3)
    yield (
        "200 jobs, iris",
        (
            "-m",
            "classifier.k=range(1,21)",
            AS_THE_PEER,
            "classifier.ties=first",
            "cost.labels=[setosa,versicolor,virginica]",
            f"cost.matrix={costs}",
        ),
        tracked("k=range(1,21)", f"cost={costs}", "-m"),
    )
    yield "one run, iris", (), tracked()
    for mode, peer in (("plain", "GridSearchCV"), ("intelex", "scikit-learn-intelex")):
        for name, (path, target) in tables.items():
            if name != "MNIST" and (mode == "plain" or find_spec("sklearnex")):
                yield (
                    f"k10, {name}, against {peer}",
                    (*sweep, *file(path, target)),
                    search(mode, path, target),
                )
    if reference:
        letter, digits = tables["letter"], reference / "optdigits.tra"
        nested = ("selection=nested", f"+selection.grid.classifier.k=[{K10}]")
        yield "nested k10, letter, against GridSearchCV", (*nested, *file(*letter)), search("nested", *letter)
        left_out = (*sweep, *file(digits), "splitter=loo", "preprocess=none")
        yield "leave-one-out k10, optdigits, against GridSearchCV", left_out, search("loo", digits)
    for name, distance, path, key in (
        ("DTW, 600 sequences", "dtw", inputs.sequences(folder), "dataset.sequence=series"),
        ("edit distance, 3,000 strings", "edit", inputs.strings(folder), "dataset.text=dna"),
    ):
        loop = [(sys.executable, PEERS / "distance_loop.py", distance, path, K10)]
        yield (
            f"k10, {name}, against a plain loop",
            (*sweep, *file(path), key, f"classifier.distance={distance}", "classifier.ties=first"),
            loop,
        )


def alone(folder):
    """Rows with no peer: the name, prexp's arguments and its exit status."""
    yield "`prexp --help`", ("--help",), 0
    yield "a config error", ("classifier.kk=3",), 2
    for count in (100_000, 1_000_000):
        yield (
            f"scale: LDA, {count:,} × 50",
            lambda count=count: (
                "dataset=file",
                f"dataset.path={inputs.table(folder, count, 50, 5)}",
                "classifier=lda",
            ),
            0,
        )
    for count in (100, 1000):
        yield (
            f"scale: {count:,} jobs, iris",
            ("-m", "classifier.k=range(1,21)", f"seed=range(0,{count // 20})"),
            0,
        )
    yield (
        "scale: k-NN, 200,000 × 64",
        lambda: ("dataset=file", f"dataset.path={inputs.table(folder, 200_000, 64, 5)}"),
        0,
    )


def empty_store(folder):
    open_store(Address.of(f"sqlite:///{folder}/outputs/mlflow.db", folder / "outputs"))
    return folder / "outputs"


def main(words):
    given = os.environ.get("PREXP_REFERENCE_DATA")
    if not given:
        print("PREXP_REFERENCE_DATA is not set, so the rows on letter, MNIST and optdigits are left out.")
    agree = True
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        store = empty_store(folder)
        ours = cache(lambda arguments: timed((*PREXP, *arguments), store))
        print(
            "| Work | prexp | Peer | Ratio | Memory: prexp, peer | Answers differ by |\n" + "|---" * 6 + "|"
        )
        for title, arguments, peers in rows(folder, given and Path(given).resolve()):
            if not words or any(word in title for word in words):
                own, peer = (
                    ours(arguments),
                    min((timed(command, store) for command in peers), key=lambda one: one.seconds),
                )
                if not peer.answers:
                    ratio = f"over {PATIENCE / own.seconds:.0f}×"
                    print(f"| {title} | {own.seconds:.1f} s | over {PATIENCE} s | {ratio} | | not compared |")
                    continue
                gap = max(abs(a - b) for a, b in zip(own.answers, peer.answers, strict=True))
                agree &= gap <= (ONE_IRIS_AT_A_COST_OF_10 if title == "200 jobs, iris" else TIED_NEIGHBOURS)
                print(
                    f"| {title} | {own.seconds:.1f} s | {peer.seconds:.1f} s "
                    f"| {peer.seconds / own.seconds:.1f}× "
                    f"| {own.megabytes:,.0f} MB, {peer.megabytes:,.0f} MB | {gap:.4f} |",
                    flush=True,
                )
        print("\n| Work | prexp | Memory |\n|---|---|---|")
        for title, arguments, status in alone(folder):
            if not words or any(word in title for word in words):
                own = timed((*PREXP, *(arguments() if callable(arguments) else arguments)), store, status)
                print(f"| {title} | {own.seconds:.2f} s | {own.megabytes:,.0f} MB |", flush=True)
    if not agree:
        sys.exit("The two sides' answers differ by more than tied neighbours explain.")


if __name__ == "__main__":
    main(sys.argv[1:])
