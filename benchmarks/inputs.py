"""The benchmark's files, which both sides read."""

import numpy as np
import pandas as pd
from reference_tables import TABLES
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file, make_classification


def table(folder, rows, columns, classes):
    path = folder / f"table_{rows}_{columns}_{classes}.npz"
    if not path.exists():
        X, y = make_classification(
            rows, columns, n_informative=columns // 3, n_classes=classes, random_state=0
        )
        np.savez(path, X=X, y=y)
    return path


def as_csv(source):
    with np.load(source) as arrays:
        frame = pd.DataFrame(arrays["X"].round(5)).add_prefix("x").assign(y=arrays["y"])
    frame.to_csv(path := source.with_suffix(".csv"), index=False)
    return path


def numbers(folder, rows, columns):
    """For regression. The columns share twenty factors, and a tenth of them bear on the target."""
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, columns)) + random.normal(size=(rows, 20)) @ random.normal(
        0, 0.2, (20, columns)
    )
    y = X[:, ::10] @ random.normal(0, 0.3, X[:, ::10].shape[1]) + random.normal(size=rows)
    np.savez(path := folder / f"numbers_{rows}_{columns}.npz", X=X, y=y)
    return path


def public(folder, reference, name, rows=None):
    """A public table of numbers, or a sample of its rows."""
    source, read = TABLES[name]
    frame, labels = read(reference / source)
    taken = np.sort(np.random.default_rng(0).permutation(len(frame))[:rows])
    np.savez(path := folder / f"{name}.npz", X=frame.to_numpy(float)[taken], y=pd.factorize(labels)[0][taken])
    return path


def sequences(folder, count=600):
    """Two channels, of 60 to 120 steps, as a long table."""
    random, parts = np.random.default_rng(0), []
    for series in range(count):
        phase = np.sort(random.random(random.integers(60, 121))) * (5 + series % 3)
        u, v = random.normal([np.sin(phase), np.cos(phase)], 1.0).round(3)
        parts.append(pd.DataFrame({"series": series, "u": u, "v": v, "label": f"class {series % 3}"}))
    pd.concat(parts).to_csv(path := folder / "sequences.csv", index=False)
    return path


def strings(folder, count=3000, length=300):
    """Mutated copies of three ancestors."""
    random, letters = np.random.default_rng(0), np.array(list("acgt"))
    ancestors = random.choice(letters, (3, length))[np.arange(count) % 3]
    mutated = np.where(
        random.random(ancestors.shape) < 0.68, random.choice(letters, ancestors.shape), ancestors
    )
    frame = pd.DataFrame(
        {"dna": ["".join(row) for row in mutated], "label": [f"class {row % 3}" for row in range(count)]}
    )
    frame.to_csv(path := folder / "strings.csv", index=False)
    return path


def formats(folder, source):
    """The table of an npz file in each of the other formats."""
    with np.load(source) as arrays:
        X, y = arrays["X"].round(5), arrays["y"]
    frame, stem = pd.DataFrame(X).add_prefix("x").assign(y=y), folder / "table"
    frame.to_csv(f"{stem}.csv", index=False)
    frame.to_parquet(f"{stem}.parquet")
    frame.to_excel(f"{stem}.xlsx", index=False)
    savemat(f"{stem}.mat", {"X": X, "Y": y[:, None]})
    dump_svmlight_file(X, y, f"{stem}.libsvm")
    header = "".join(f"@attribute {name} numeric\n" for name in frame.columns[:-1])
    header += f"@attribute y {{{','.join(map(str, np.unique(y)))}}}\n"
    stem.with_suffix(".arff").write_text(
        f"@relation table\n{header}@data\n{frame.to_csv(index=False, header=False)}"
    )
    return [stem.with_suffix(f".{end}") for end in ("csv", "parquet", "xlsx", "mat", "libsvm", "arff")]
