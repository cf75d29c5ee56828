"""The plain loop over k and folds. Usage: distance_loop.py dtw|edit PATH K,K,..."""

import sys

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

distance, path, ks = sys.argv[1:]
frame = pd.read_csv(path)
if distance == "dtw":
    from dtaidistance import dtw_ndim

    items = [part[["u", "v"]].to_numpy(copy=True) for _, part in frame.groupby("series")]
    frame = frame.drop_duplicates("series")

    def between(left, right):
        block = ((0, len(left)), (len(left), len(left) + len(right)))
        flat = dtw_ndim.distance_matrix(left + right, block=block, compact=True, use_c=True, parallel=True)
        return np.array(flat).reshape(len(left), -1)
else:
    from rapidfuzz import process
    from rapidfuzz.distance import Levenshtein

    items = list(frame["dna"])

    def between(left, right):
        return process.cdist(left, right, scorer=Levenshtein.distance, workers=-1)


y = np.unique(frame["label"], return_inverse=True)[1]
for job, k in enumerate(map(int, ks.split(","))):
    errors = 0
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(y, y):
        distances = between([items[row] for row in test], [items[row] for row in train])
        votes = y[train][np.argsort(distances, axis=1, kind="stable")[:, :k]]
        errors += np.count_nonzero([np.bincount(row).argmax() for row in votes] != y[test])
    print("answer", job, errors / len(y))
