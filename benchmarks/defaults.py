"""Every classifier with its defaults, beside careful plain scikit-learn. Usage: defaults.py [WORD ...]

A word names a table, a classifier, or `flat` or `skewed` costs. docs/classifiers.md has the method.
"""

import os
import sys
import tempfile
from contextlib import chdir
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from peers import careful
from reference_tables import TABLES

import prexp
from prexp.store.predictions import read_predictions

CONF = Path(__file__).resolve().parents[1] / "conf"
COSTS = ("flat", "skewed")
RAREST_CLASS_COST = 10
TRAINING_ROWS, TEST_ROWS = 600, 1500
FEWEST_CLASS_ROWS = 16
# A larger table gets one holdout, since it is the fits that take the time, and the test rows that give power.
MOST_CELLS_FOR_FOLDS = 15_000
# The rows' losses leave out the luck of the fit, for which this widens their variance.
WIDENING = 1.8
CLEAR = 3  # standard errors, since there are some 700 cases


def classifiers():
    """Those that take a table, less any whose library is not installed."""
    names = {path.stem for path in (CONF / "classifier").glob("*.yaml")} - {"hmm", "grammar", "sequential"}
    return sorted(names - {name for name in ("xgboost", "lightgbm") if not find_spec(name)})


def sample(reference, table):
    """The inputs and class codes of a seeded sample, less the classes that are too rare in it to be split."""
    file, read = TABLES[table]
    inputs, labels = read(reference / file)
    rows = np.random.RandomState(0).permutation(len(labels))[: TRAINING_ROWS + TEST_ROWS]
    if len(rows) < len(labels):
        counts = labels.iloc[rows].map(labels.iloc[rows].value_counts()).to_numpy()
        rows = rows[counts >= FEWEST_CLASS_ROWS]
    return inputs.iloc[rows].reset_index(drop=True), np.unique(labels.iloc[rows], return_inverse=True)[1]


def cost_matrix(codes, kind):
    costs = 1 - np.eye(codes.max() + 1, dtype=int)
    if kind == "skewed":
        costs[np.bincount(codes).argmin()] *= RAREST_CLASS_COST
    return costs


def own_predictions(inputs, codes, names, costs, kind):
    """For each classifier, prexp's table of test rows."""
    overrides = [f"classifier={','.join(names)}", "metric=minimal", "tracking=none"]
    if len(inputs) > TRAINING_ROWS or inputs.size > MOST_CELLS_FOR_FOLDS:
        test_rows = len(inputs) - min(TRAINING_ROWS, len(inputs) // 2)
        overrides += ["splitter=holdout", f"splitter.test_size={test_rows}"]
    if kind == "skewed":
        overrides += [f"cost.labels={list(range(len(costs)))}", f"cost.matrix={costs.tolist()}"]
    jobs = prexp.sweep(overrides, data=(inputs, codes))
    if (jobs["status"] != "FINISHED").any():
        sys.exit(f"A job failed: {jobs['error'].dropna().iloc[0]}")
    folders = sorted(Path(jobs.attrs["folder"], "jobs").iterdir())
    return [read_predictions(folder).to_pandas() for folder in folders]


def compared(name, inputs, codes, predictions, costs, kind):
    """Both sides' mean costs, and by how many standard errors prexp's is the higher."""
    own, peer = [], []
    for _, fold in predictions.groupby("split"):
        test = fold["row"].to_numpy()
        decided = careful.decisions(name, inputs, codes, test, costs if kind == "skewed" else None)
        peer.extend(costs[codes[test], decided])
        own.extend(costs[codes[test], fold["decision"].astype(int)])
    gaps = np.subtract(own, peer)
    error = np.sqrt(WIDENING * gaps.var(ddof=1) / len(gaps))
    return np.mean(own), np.mean(peer), gaps.mean() / max(error, 1e-12)


def cases(reference, table, names, kind):
    inputs, codes = sample(reference, table)
    costs = cost_matrix(codes, kind)
    predictions = own_predictions(inputs, codes, names, costs, kind)
    figures = Parallel(-1)(
        delayed(compared)(name, inputs, codes, own, costs, kind)
        for name, own in zip(names, predictions, strict=True)
    )
    return pd.DataFrame(figures, names, ["own", "peer", "errors"])


def cell(case):
    text = f"{100 * case.own:.0f}/{100 * case.peer:.0f}"
    if abs(case.errors) > CLEAR:
        text += "!" if case.errors > 0 else "+"
    return text


def chosen(words, choices):
    return [choice for choice in choices if choice in words] or list(choices)


def main(words):
    if not os.environ.get("PREXP_REFERENCE_DATA"):
        sys.exit("Set PREXP_REFERENCE_DATA to the folder of public data files.")
    reference = Path(os.environ["PREXP_REFERENCE_DATA"]).resolve()
    known = [*TABLES, *classifiers(), *COSTS]
    if unknown := set(words) - set(known):
        sys.exit(f"Unknown: {', '.join(sorted(unknown))}. The words are: {', '.join(known)}.")
    names = chosen(words, classifiers())
    if unpaired := set(names) - set(careful.CLASSIFIERS):
        sys.exit(f"Add a peer to benchmarks/peers/careful.py for: {', '.join(sorted(unpaired))}.")
    print(f"Seeded samples of at most {TRAINING_ROWS} training and {TEST_ROWS:,} test rows.")
    print("Cost of 100 rows, prexp/peer. ! marks where prexp is clearly worse, + where it is clearly better.")
    worse = []
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for kind in chosen(words, COSTS):
            print("\n" + kind.ljust(16) + "".join(name[:8].ljust(9) for name in names))
            for table in chosen(words, TABLES):
                found = cases(reference, table, names, kind)
                print(
                    table.ljust(16) + "".join(cell(case).ljust(9) for case in found.itertuples()), flush=True
                )
                worse += [
                    f"{case.Index} on {table}, {kind} costs: {case.own:.3f} against {case.peer:.3f} "
                    f"({case.errors:.1f} standard errors)"
                    for case in found[found["errors"] > CLEAR].itertuples()
                ]
    if worse:
        sys.exit("\nClearly worse:\n" + "\n".join(worse))
    print("\nNo case is clearly worse.")


if __name__ == "__main__":
    main(sys.argv[1:])
