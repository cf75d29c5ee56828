"""Reads the benchmark's tables, as a hand-written script would."""

import numpy as np


def load(path, target=-1):
    if path == "iris":
        from sklearn.datasets import load_iris

        return load_iris(return_X_y=True)
    if path.endswith(".npz"):
        with np.load(path) as arrays:
            return arrays["X"], arrays["y"]
    import pandas as pd

    frame = pd.read_csv(path, header=None)
    labels = frame.pop(frame.columns[target])
    return frame.to_numpy(float), np.unique(labels, return_inverse=True)[1]
